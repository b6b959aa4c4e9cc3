package shopify

import (
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
)

type productNode struct {
	Handle      string   `json:"handle"`
	Title       string   `json:"title"`
	Status      string   `json:"status"`
	PublishedAt string   `json:"publishedAt"`
	URL         string   `json:"onlineStoreUrl"`
	Description string   `json:"description"`
	Vendor      string   `json:"vendor"`
	Options     []option `json:"options"`
	Variants    connection[struct {
		ID        string `json:"legacyResourceId"`
		Title     string `json:"title"`
		Price     string `json:"price"`
		Was       string `json:"compareAtPrice"`
		Available bool   `json:"availableForSale"`
	}] `json:"variants"`
}

type option struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

type productData struct {
	Products connection[productNode] `json:"products"`
	Product  productNode             `json:"product"`
	Shop     struct {
		Currency string `json:"currencyCode"`
	} `json:"shop"`
}

type product struct {
	Handle       string    `json:"handle"`
	Title        string    `json:"title"`
	URL          string    `json:"url,omitzero"`
	Description  string    `json:"description,omitzero"`
	Vendor       string    `json:"vendor,omitzero"`
	Options      []option  `json:"options,omitempty"`
	Currency     string    `json:"currency"`
	Variants     []variant `json:"variants"`
	MoreVariants bool      `json:"more_variants,omitzero"`
}

type variant struct {
	ID        string `json:"variant_id"`
	Title     string `json:"title"`
	Price     string `json:"price"`
	Was       string `json:"compare_at_price,omitzero"`
	Available bool   `json:"available"`
}

// onSale is nil for a product that shoppers cannot see, as the Admin API also knows drafts.
func (n productNode) onSale(currency string) *product {
	if n.Status != "ACTIVE" || n.PublishedAt == "" {
		return nil
	}
	p := &product{n.Handle, n.Title, n.URL, n.Description, n.Vendor, n.Options, currency, nil, n.Variants.PageInfo.More}
	for _, v := range n.Variants.Nodes {
		p.Variants = append(p.Variants, variant(v))
	}
	return p
}

const maxWords = 12

// word leaves out all that has a meaning in Shopify's search syntax. Its operators are in capitals.
var word = regexp.MustCompile(`[\pL\pM\pN]+`)

func searchProducts(invocation tool.Invocation) (map[string]string, presenter, error) {
	text, _ := invocation.Arguments["query"].(string)
	variables := map[string]string{"query": "status:active AND published_status:published", "sort": "TITLE"}
	if words := word.FindAllString(strings.ToLower(text), maxWords); len(words) > 0 {
		variables["query"] += " AND (" + strings.Join(words, "* OR ") + "*)"
		variables["sort"] = "RELEVANCE"
	}
	return variables, presenting(func(data productData) (found struct {
		Products []*product `json:"products"`
		More     bool       `json:"more_products,omitzero"`
	}) {
		found.More = data.Products.PageInfo.More
		for _, node := range data.Products.Nodes {
			if p := node.onSale(data.Shop.Currency); p != nil {
				found.Products = append(found.Products, p)
			}
		}
		return found
	}), nil
}

func getProduct(invocation tool.Invocation) (map[string]string, presenter, error) {
	handle, _ := invocation.Arguments["handle"].(string)
	type result struct {
		Found   bool     `json:"found"`
		Product *product `json:"product,omitzero"`
	}
	return map[string]string{"handle": strings.TrimSpace(handle)}, presenting(func(data productData) result {
		p := data.Product.onSale(data.Shop.Currency)
		return result{p != nil, p}
	}), nil
}

type policy struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
	Body  string `json:"body"`
}

type policyData struct {
	Shop struct {
		Policies []policy `json:"shopPolicies"`
	} `json:"shop"`
}

func getPolicies(invocation tool.Invocation) (map[string]string, presenter, error) {
	wanted, _ := invocation.Arguments["type"].(string)
	return nil, presenting(func(data policyData) (found struct {
		Policies []policy `json:"policies"`
	}) {
		for _, p := range data.Shop.Policies {
			if p.Type, p.Body = strings.ToLower(p.Type), extract.Plain(p.Body); p.Body != "" && (wanted == "" || wanted == p.Type) {
				found.Policies = append(found.Policies, p)
			}
		}
		return found
	}), nil
}
