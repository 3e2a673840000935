package avro

import (
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// logicalType is a logicalType property that suits its type. Avro ignores any other.
type logicalType struct {
	name             string
	precision, scale int // of a decimal
}

func logicalTypeOf(n *node) logicalType {
	name, ok := n.props.GetString("logicalType")
	if !ok {
		return logicalType{}
	}
	for _, conflicting := range [...]string{"avro.java.string", "java-class", "java-key-class", "java-element-class"} {
		if _, ok := n.props.GetString(conflicting); ok {
			return logicalType{}
		}
	}
	switch name {
	case "decimal":
		return decimalOf(n)
	case "big-decimal":
		ok = n.kind == kindBytes
	case "uuid":
		ok = n.kind == kindString || n.size == 16
	case "duration":
		ok = n.size == 12
	case "date", "time-millis":
		ok = n.kind == kindInt
	default:
		_, unit := timeFormat(name)
		ok = n.kind == kindLong && unit != 0
	}
	if !ok {
		return logicalType{}
	}
	return logicalType{name: name}
}

func decimalOf(n *node) logicalType {
	precision, ok := integer(n.props.Get("precision"), 32)
	scale, hasScale := integer(n.props.Get("scale"), 32)
	fits := n.kind == kindBytes || n.kind == kindFixed && float64(precision) <= math.Log10(2)*float64(8*n.size-1)
	if !ok || !fits || precision <= 0 || scale < 0 || scale > precision || !hasScale && n.props.Get("scale") != nil {
		return logicalType{}
	}
	return logicalType{"decimal", int(precision), int(scale)}
}

const (
	day             = 24 * time.Hour
	timeLayout      = "15:04:05.999999999"
	localTimeLayout = time.DateOnly + "T" + timeLayout
)

// timeFormat returns how a logical type that counts time is written, and its unit. The unit of any other is 0.
func timeFormat(name string) (layout string, unit time.Duration) {
	switch name {
	case "date":
		return time.DateOnly, day
	case "time-millis":
		return timeLayout, time.Millisecond
	case "time-micros":
		return timeLayout, time.Microsecond
	}
	name, local := strings.CutPrefix(name, "local-")
	layout = time.RFC3339Nano
	if local {
		layout = localTimeLayout
	}
	switch name {
	case "timestamp-millis":
		return layout, time.Millisecond
	case "timestamp-micros":
		return layout, time.Microsecond
	case "timestamp-nanos":
		return layout, time.Nanosecond
	}
	return "", 0
}

func (l logicalType) isTime() bool {
	_, unit := timeFormat(l.name)
	return unit != 0
}

func timeAt(count int64, unit time.Duration) time.Time {
	if unit == day {
		return time.Unix(count*int64(day/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

// formatTime fails for a count that the text would not give back, such as one beyond the year 9999.
func (l logicalType) formatTime(count int64) (string, bool) {
	layout, unit := timeFormat(l.name)
	if unit == 0 {
		return "", false
	}
	text := timeAt(count, unit).Format(layout)
	back, err := l.parseTime(text)
	return text, err == nil && back == count
}

func (l logicalType) parseTime(text string) (int64, *jsontree.FieldError) {
	layout, unit := timeFormat(l.name)
	t, err := time.Parse(layout, text)
	if err != nil {
		example := time.Date(2024, 5, 17, 9, 30, 0, 0, time.UTC).Format(layout)
		return 0, jsontree.Errorf("expected a %s such as %q, or a number, not %s", l.name, example, jsontree.NewString(text).Brief())
	}
	if layout == timeLayout {
		t = t.AddDate(1970, 0, 0)
	}
	count := t.Unix() / int64(day/time.Second)
	if unit != day {
		count = t.Unix()*int64(time.Second/unit) + int64(t.Nanosecond())/int64(unit)
	}
	if !timeAt(count, unit).Equal(t) {
		return 0, jsontree.Errorf("a %s cannot hold %q exactly", l.name, text)
	}
	return count, nil
}

// maxDecimalDigits limits the decimals that are written as numbers. Longer ones are written as bytes.
const maxDecimalDigits = 400

// decimalBytes returns the unscaled value in two's complement: in the size of a fixed, or else in the fewest bytes.
func (n *node) decimalBytes(literal string) ([]byte, *jsontree.FieldError) {
	d, err := jsontree.ParseDecimal(literal)
	if err != nil {
		return nil, jsontree.Errorf("%v", err)
	}
	unscaled := new(big.Int)
	d = d.Reduced()
	if d.Digits != "" {
		zeros := d.Exponent + int64(n.logical.scale)
		if zeros < 0 {
			return nil, jsontree.Errorf("%s has more than the %d decimal places of the scale", literal, n.logical.scale)
		}
		if digits := min(n.logical.precision, maxDecimalDigits); int64(len(d.Digits))+zeros > int64(digits) {
			return nil, jsontree.Errorf("%s needs more than %d digits at scale %d", literal, digits, n.logical.scale)
		}
		unscaled.SetString(d.Digits+strings.Repeat("0", int(zeros)), 10)
	}
	if d.Negative {
		unscaled.Sub(unscaled, big.NewInt(1))
	}
	b := unscaled.FillBytes(make([]byte, max(n.size, unscaled.BitLen()/8+1)))
	for i := 0; d.Negative && i < len(b); i++ {
		b[i] = ^b[i]
	}
	return b, nil
}

// formatDecimal fails for bytes that the number would not give back, such as ones beyond the precision.
func (n *node) formatDecimal(b []byte) (string, bool) {
	if len(b) == 0 || len(b) > maxDecimalDigits || n.logical.scale > maxDecimalDigits {
		return "", false
	}
	unscaled := new(big.Int).SetBytes(b)
	negative := b[0] >= 0x80
	if negative {
		unscaled.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))), unscaled)
	}
	text := jsontree.Decimal{Negative: negative, Digits: unscaled.String(), Exponent: -int64(n.logical.scale)}.Plain()
	back, err := n.decimalBytes(text)
	return text, err == nil && string(back) == string(b)
}

// looksLikeNumber finds the strings that, given for a decimal, could mean either a number or bytes.
func looksLikeNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "-.0123456789") == ""
}

func formatUUID(b []byte) string {
	s := hex.EncodeToString(b)
	return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:]
}

func parseUUID(text string) ([]byte, bool) {
	b, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	return b, err == nil && len(b) == 16 && strings.EqualFold(formatUUID(b), text)
}
