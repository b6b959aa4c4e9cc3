package tool_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/internal/tool"
)

func TestAStoreIsFoundFromWhatMerchantsPaste(t *testing.T) {
	for _, pasted := range []string{
		"acme-2", " Acme-2.myshopify.com ", "http://acme-2.myshopify.com/admin", "https://admin.shopify.com/store/acme-2/orders",
	} {
		if origin, err := tool.ShopifyOrigin(pasted); origin != "https://acme-2.myshopify.com" {
			t.Errorf("%q gives %q, %v", pasted, origin, err)
		}
	}
	for _, wrong := range []string{"", "www.acme.example", "acme.myshopify.com.example"} {
		if origin, err := tool.ShopifyOrigin(wrong); err == nil {
			t.Errorf("%q gives %q", wrong, origin)
		}
	}
}
