package rule

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

var errInexact = errors.New("a number has too many digits to be compared exactly")

// Any decimal of up to exactDigits characters survives a double; one past maxDigits is not worth parsing.
const (
	exactDigits = 15
	maxDigits   = 400
)

// numberOf converts a JSON number, or fails rather than round it to the other side of a threshold.
func numberOf(text string) ref.Val {
	if !strings.ContainsAny(text, ".eE") {
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return types.Int(whole)
		}
	}
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > maxDigits || len(exponent) > len("-308") {
		return types.WrapErr(errInexact)
	}
	if double, err := strconv.ParseFloat(text, 64); err == nil && exponent == "" && len(text) <= exactDigits {
		return types.Double(double)
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return types.WrapErr(errInexact)
	}
	value := nearest(exact)
	if back, ok := ratOf(value); !ok || back.Cmp(exact) != 0 {
		return types.WrapErr(errInexact)
	}
	return value
}

func nearest(exact *big.Rat) ref.Val {
	switch {
	case exact.IsInt() && exact.Num().IsInt64():
		return types.Int(exact.Num().Int64())
	case exact.IsInt() && exact.Num().IsUint64():
		return types.Uint(exact.Num().Uint64())
	}
	double, _ := exact.Float64()
	if math.IsInf(double, 0) {
		return types.NewErr("overflow")
	}
	return types.Double(double)
}

// digitsOf writes a number as the shortest decimal that reads back the same.
func digitsOf(value ref.Val) (string, bool) {
	switch v := value.(type) {
	case types.Int:
		return strconv.FormatInt(int64(v), 10), true
	case types.Uint:
		return strconv.FormatUint(uint64(v), 10), true
	case types.Double:
		return strconv.FormatFloat(float64(v), 'g', -1, 64), true
	}
	return "", false
}

func ratOf(value ref.Val) (*big.Rat, bool) {
	digits, ok := digitsOf(value)
	if !ok {
		return nil, false
	}
	return new(big.Rat).SetString(digits)
}

var arithmetic = []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide}

func isArithmetic(function string) bool { return slices.Contains(arithmetic, function) }

// exactArithmetic is CEL's standard library with + - * / worked out in decimal. A model may write 5 or 5.5
// for the same input, so the two must mix, 5 / 2 must be 2.5, and 3 * 0.1 must not exceed 0.3.
func exactArithmetic() []cel.EnvOption {
	subset := env.NewLibrarySubset()
	for _, name := range arithmetic {
		subset.AddExcludedFunctions(&env.Function{Name: name})
	}
	list, moment, span := cel.ListType(cel.TypeParamType("T")), cel.TimestampType, cel.DurationType
	return []cel.EnvOption{
		cel.StdLib(cel.StdLibSubset(subset)),
		operator(operators.Add, (*big.Rat).Add, traits.Adder.Add,
			overload(overloads.AddString, cel.StringType, cel.StringType, cel.StringType),
			overload(overloads.AddBytes, cel.BytesType, cel.BytesType, cel.BytesType),
			overload(overloads.AddList, list, list, list),
			overload(overloads.AddTimestampDuration, moment, span, moment),
			overload(overloads.AddDurationTimestamp, span, moment, moment),
			overload(overloads.AddDurationDuration, span, span, span)),
		operator(operators.Subtract, (*big.Rat).Sub, traits.Subtractor.Subtract,
			overload(overloads.SubtractTimestampTimestamp, moment, moment, span),
			overload(overloads.SubtractTimestampDuration, moment, span, moment),
			overload(overloads.SubtractDurationDuration, span, span, span)),
		operator(operators.Multiply, (*big.Rat).Mul, traits.Multiplier.Multiply),
		operator(operators.Divide, (*big.Rat).Quo, traits.Divider.Divide),
	}
}

func overload(id string, left, right, result *cel.Type) cel.FunctionOpt {
	return cel.Overload(id, []*cel.Type{left, right}, result)
}

// operator declares an operator that uses exact on two numbers and standard on anything else.
func operator[Trait any](
	name string, exact func(z, x, y *big.Rat) *big.Rat, standard func(Trait, ref.Val) ref.Val, options ...cel.FunctionOpt,
) cel.EnvOption {
	numbers := []*cel.Type{cel.IntType, cel.UintType, cel.DoubleType}
	for _, left := range numbers {
		for _, right := range numbers {
			options = append(options, overload(left.String()+name+right.String(), left, right, cel.DynType))
		}
	}
	return cel.Function(name, append(options, cel.SingletonBinaryBinding(func(left, right ref.Val) ref.Val {
		x, leftIsNumber := ratOf(left)
		y, rightIsNumber := ratOf(right)
		if leftIsNumber && rightIsNumber {
			if name == operators.Divide && y.Sign() == 0 {
				return types.NewErr("division by zero")
			}
			return nearest(exact(x, x, y))
		}
		if operand, ok := left.(Trait); ok {
			return standard(operand, right)
		}
		return types.NoSuchOverloadErr()
	}))...)
}

// exactSum adds up a list as + would, as list.sum() or sum(list).
func exactSum() cel.EnvOption {
	list := []*cel.Type{cel.ListType(cel.DynType)}
	return cel.Function("sum", cel.MemberOverload("list_sum", list, cel.DynType), cel.Overload("sum_list", list, cel.DynType),
		cel.SingletonUnaryBinding(func(value ref.Val) ref.Val {
			total := new(big.Rat)
			for items := value.(traits.Lister).Iterator(); items.HasNext() == types.True; {
				item := items.Next()
				addend, isNumber := ratOf(item)
				if !isNumber {
					return types.MaybeNoSuchOverloadErr(item)
				}
				total.Add(total, addend)
			}
			return nearest(total)
		}, traits.ListerType))
}
