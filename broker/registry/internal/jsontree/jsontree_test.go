package jsontree

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// FuzzParse holds ParseData to encoding/json: both take the same texts, and printing keeps the value.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`{"a":[1,-0.5e+3,true,false,null],"a":{},"\u00e9\ud83d\ude00\ud800\n":"\/"}`, `[1,]`, `{"a" 1}`, `01`, `-`, `1.`, `"\x"`, `nul`, " 1 ", "", "\"\t\"", "[] []",
		`{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"j":1,"k":1,"l":1,"m":1,"n":1,"o":1,"p":1,"q":1,"r":1,"a":2,"r":2}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want, got any
		wantErr := json.Unmarshal([]byte(text), &want)
		v, err := ParseData([]byte(text))
		switch {
		case !utf8.ValidString(text), len(text) > schema.MaxDepth, json.Valid([]byte(text)) && wantErr != nil:
		case err != nil && strings.Contains(err.Error(), "exponent"):
		case (err == nil) != (wantErr == nil):
			t.Fatalf("%q: got %v, want %v", text, err, wantErr)
		case err == nil:
			if err := json.Unmarshal(v.Append(nil), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q is printed as %s", text, v)
			}
		}
	})
}

func TestJavaFloat(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "100.0": 100, "0.001": 0.001, "9.99E-4": 0.000999, "9999999.0": 9999999, "1.0E7": 1e7, "-1.5E300": -1.5e300,
		"4.9E-324": math.SmallestNonzeroFloat64, "-Infinity": math.Inf(-1),
	} {
		if got := JavaFloat(f, 64); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	literals := strings.Fields("0 -0.0 0e5 1 1.0 10e-1 -1 -1.5 0.5 0.25 0.01 19.99 3 6 1e2 99 100.5 -100 1e-7 75e-2")
	for _, a := range literals {
		for _, b := range literals {
			x, _ := ParseDecimal(a)
			y, _ := ParseDecimal(b)
			p, _ := new(big.Rat).SetString(a)
			q, _ := new(big.Rat).SetString(b)
			if got, want := x.Compare(y), p.Cmp(q); got != want || SameNumber(a, b) != (want == 0) {
				t.Errorf("%s against %s: got %d, want %d", a, b, got, want)
			}
			if got, want := x.IsMultipleOf(y), q.Sign() != 0 && new(big.Rat).Quo(p, q).IsInt(); got != want {
				t.Errorf("%s is a multiple of %s: got %t", a, b, got)
			}
		}
	}
}
