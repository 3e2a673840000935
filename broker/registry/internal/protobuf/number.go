package protobuf

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// maxNumberDigits bounds the length and the exponent of a number that is normalized, since it is written out in full.
const maxNumberDigits = 400

// normalizeNumber writes a number in decimal with at most three digits after the point, so 0.0001 becomes 0.
// It reads Java's forms, such as 010, 0x1F and 5L. What is no number, such as -inf, stays as it is.
func normalizeNumber(text string) string {
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || len(digits) > maxNumberDigits || strings.ContainsAny(digits, "_/") {
		return text
	}
	if n, ok := new(big.Int).SetString(digits, 10); ok && digits[0] == '-' {
		return n.Neg(n).String() // Java takes a second minus sign
	}
	lower := strings.ToLower(digits)
	body, suffix := lower, byte(0)
	if last := lower[len(lower)-1]; !strings.HasPrefix(lower, "0x") && isLetter(last) {
		body, suffix = lower[:len(lower)-1], last
	}
	if strings.HasPrefix(lower, "0x") || suffix != 'f' && suffix != 'd' && !strings.ContainsAny(body, ".e") {
		n, ok := new(big.Int).SetString(body, 0)
		if !ok || suffix != 0 && suffix != 'l' || !isDigit(body[0]) || strings.HasPrefix(body, "0b") || strings.HasPrefix(body, "0o") {
			return text
		}
		if negative {
			n.Neg(n)
		}
		return n.String()
	}
	mantissa, exponent, _ := strings.Cut(body, "e")
	if power, _ := strconv.Atoi(exponent); power > maxNumberDigits || power < -maxNumberDigits ||
		strings.Trim(mantissa, "0123456789.") != "" || suffix != 0 && suffix != 'f' && suffix != 'd' {
		return text
	}
	exact, ok := new(big.Rat).SetString(body)
	if !ok {
		return text
	}
	out := roundDecimal(exact, suffix)
	if negative {
		return "-" + out
	}
	return out
}

// roundDecimal rounds the narrowest of a float, a double and an exact decimal that keeps the number's digits.
func roundDecimal(exact *big.Rat, suffix byte) string {
	single, _ := exact.Float32()
	double, _ := exact.Float64()
	holds := func(f float64) bool { return !math.IsInf(f, 0) && (f != 0 || exact.Sign() == 0) }
	short := strconv.FormatFloat(double, 'e', -1, 64)
	switch {
	case holds(float64(single)) && (suffix == 'f' || suffix == 0 && strconv.FormatFloat(float64(single), 'e', -1, 32) == short):
		return roundDouble(float64(single))
	case holds(double):
		if shortValue, _ := new(big.Rat).SetString(short); suffix != 0 || shortValue.Cmp(exact) == 0 {
			return roundDouble(double)
		}
	}
	thousandths, rest := new(big.Int).QuoRem(new(big.Int).Mul(exact.Num(), big.NewInt(1000)), exact.Denom(), new(big.Int))
	if c := rest.Lsh(rest, 1).Cmp(exact.Denom()); c > 0 || c == 0 && thousandths.Bit(0) == 1 {
		thousandths.Add(thousandths, big.NewInt(1))
	}
	return trimFraction(new(big.Rat).SetFrac(thousandths, big.NewInt(1000)).FloatString(3))
}

func roundDouble(f float64) string {
	if f >= 1<<53 && f < 1<<63 {
		// Java prints more digits of these than are needed to tell them apart.
		unit := uint64(1)
		if f >= 1<<61 {
			unit = 100
		} else if f >= 1<<58 {
			unit = 10
		}
		return strconv.FormatUint((uint64(f)+unit/2)/unit*unit, 10)
	}
	short := strconv.FormatFloat(f, 'f', -1, 64)
	if _, fraction, _ := strings.Cut(short, "."); len(fraction) <= 3 {
		return short
	}
	return trimFraction(strconv.FormatFloat(f, 'f', 3, 64))
}

func trimFraction(s string) string { return strings.TrimSuffix(strings.TrimRight(s, "0"), ".") }
