package jsontree

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Decimal is a number exactly as written: Digits times ten to the power of Exponent.
// No method's cost grows with the exponent.
type Decimal struct {
	Negative bool   // never of zero
	Digits   string // without leading zeros, so empty for zero
	Exponent int64
}

// ParseDecimal reads the literal of a finite number.
func ParseDecimal(literal string) (Decimal, error) {
	var d Decimal
	if i := strings.IndexAny(literal, "eE"); i >= 0 {
		var err error
		d.Exponent, err = strconv.ParseInt(literal[i+1:], 10, 32)
		if err != nil {
			return d, errors.New("a number's exponent is out of range")
		}
		literal = literal[:i]
	}
	whole, fraction, _ := strings.Cut(literal, ".")
	d.Digits = strings.TrimLeft(whole+fraction, "-0")
	d.Negative = d.Digits != "" && literal[0] == '-'
	d.Exponent -= int64(len(fraction))
	if d.Exponent < -math.MaxInt32 {
		return d, errors.New("a number's exponent is out of range")
	}
	return d, nil
}

// String prints the number as Java's BigDecimal does.
func (d Decimal) String() string {
	digits := cmp.Or(d.Digits, "0")
	magnitude := d.Exponent + int64(len(digits)) - 1
	if d.Exponent <= 0 && magnitude >= -6 {
		return d.Plain()
	}
	if len(digits) > 1 {
		digits = digits[:1] + "." + digits[1:]
	}
	digits += "E"
	if magnitude >= 0 {
		digits += "+"
	}
	return d.sign() + digits + strconv.FormatInt(magnitude, 10)
}

// Plain prints a number whose exponent is small and not positive, with that many decimal places.
func (d Decimal) Plain() string {
	places := int(-d.Exponent)
	digits := strings.Repeat("0", max(0, places+1-len(d.Digits))) + d.Digits
	if point := len(digits) - places; places > 0 {
		digits = digits[:point] + "." + digits[point:]
	}
	return d.sign() + digits
}

func (d Decimal) sign() string {
	if d.Negative {
		return "-"
	}
	return ""
}

// Reduced returns the same number without trailing zeros, so that equal numbers are ==.
func (d Decimal) Reduced() Decimal {
	digits := strings.TrimRight(d.Digits, "0")
	if digits == "" {
		return Decimal{}
	}
	return Decimal{d.Negative, digits, d.Exponent + int64(len(d.Digits)-len(digits))}
}

// Compare returns -1, 0 or 1 as d is less than, equal to or more than other.
func (d Decimal) Compare(other Decimal) int {
	a, b := d.Reduced(), other.Reduced()
	if a.Negative != b.Negative {
		return cmp.Compare(b.sign(), a.sign())
	}
	if a.Negative {
		a, b = b, a
	}
	if a.Digits == "" || b.Digits == "" {
		return cmp.Compare(len(a.Digits), len(b.Digits))
	}
	return cmp.Or(cmp.Compare(a.Exponent+int64(len(a.Digits)), b.Exponent+int64(len(b.Digits))), cmp.Compare(a.Digits, b.Digits))
}

// SameNumber reports whether two valid literals mean one number.
func SameNumber(a, b string) bool {
	x, _ := ParseDecimal(a)
	y, _ := ParseDecimal(b)
	return x.Reduced() == y.Reduced()
}

// IsMultipleOf reports whether d divided by divisor is a whole number. Nothing is a multiple of zero.
func (d Decimal) IsMultipleOf(divisor Decimal) bool {
	a, b := d.Reduced(), divisor.Reduced()
	if a.Digits == "" || b.Digits == "" {
		return b.Digits != ""
	}
	if a.Exponent < b.Exponent {
		return false
	}
	x, _ := new(big.Int).SetString(a.Digits, 10)
	y, _ := new(big.Int).SetString(b.Digits, 10)
	x.Mul(x, new(big.Int).Exp(big.NewInt(10), big.NewInt(a.Exponent-b.Exponent), y))
	return x.Mod(x, y).Sign() == 0
}
