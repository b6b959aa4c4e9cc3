package tool

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// Amount is a non-negative decimal in millionths, so that money adds up exactly.
type Amount int64

// One is the amount 1.
const One Amount = 1_000_000

// maxAmount leaves room to add amounts without overflow.
const maxAmount = 1_000_000_000_000 * One

// ParseAmount reads a decimal number. A finer fraction is rounded up, so that a total is never too low.
func ParseAmount(text string) (Amount, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > 400 || len(exponent) > 4 {
		return 0, errors.New("is out of range")
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return 0, errors.New("must be a number")
	}
	if number.Sign() < 0 {
		return 0, errors.New("must not be negative")
	}
	millionths, rest := new(big.Int).QuoRem(new(big.Int).Mul(number.Num(), big.NewInt(int64(One))), number.Denom(), new(big.Int))
	millionths.Add(millionths, big.NewInt(int64(rest.Sign())))
	if !millionths.IsInt64() || Amount(millionths.Int64()) > maxAmount {
		return 0, fmt.Errorf("must be at most %s", maxAmount)
	}
	return Amount(millionths.Int64()), nil
}

func (a Amount) String() string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%06d", a/One, a%One), "0"), ".")
}

// MarshalJSON writes a plain decimal.
func (a Amount) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalJSON reads a JSON number.
func (a *Amount) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*a, err = ParseAmount(string(data))
	}
	return err
}
