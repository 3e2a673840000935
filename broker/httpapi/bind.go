package httpapi

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// bind fills the struct that in points to from a request, and refuses whatever has no place in it.
func bind(r *http.Request, in any) error {
	if err := bindParameters(r, in); err != nil {
		return err
	}
	body, err := exchangeOf(r.Context()).readBody(r)
	if err != nil {
		return err
	}
	return bindBody(bytes.TrimPrefix(body, []byte("\uFEFF")), fields(reflect.TypeOf(in).Elem()), in)
}

// bindParameters is bind for the path and the query alone.
func bindParameters(r *http.Request, in any) error {
	target := reflect.ValueOf(in).Elem()
	all := fields(target.Type())
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fmt.Errorf("the query is malformed: %w", err)
	}
	if err := checkNames(all, inQuery, "parameter", slices.Sorted(maps.Keys(query))); err != nil {
		return err
	}
	for _, f := range all {
		var texts []string
		switch f.place {
		case inPath:
			texts = []string{r.PathValue(f.name)}
		case inQuery:
			texts = query[f.name]
		}
		if err := setParameter(target.FieldByIndex(f.Index), texts); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

func bindBody(body []byte, all []field, in any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	var given map[string]notNull
	if err := json.Unmarshal(body, &given); err != nil {
		return describeJSONError(err)
	}
	if err := checkNames(all, inBody, "field", slices.Sorted(maps.Keys(given))); err != nil {
		return err
	}
	for _, f := range all {
		if f.place == inBody && f.required && !bool(given[f.name]) {
			return fmt.Errorf("the body needs the field %q", f.name)
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(in); err != nil {
		return describeJSONError(err)
	}
	written := func(name string) bool { return bool(given[name]) }
	if fault, ok := in.(*config.Fault); ok && fault.Broker == 0 && written("broker") {
		fault.BrokerZero = true
	}
	if spec, ok := in.(zeroChecker); ok {
		return spec.CheckZeros(written)
	}
	return nil
}

// notNull says that a field has a value, without copying that.
type notNull bool

func (n *notNull) UnmarshalJSON(value []byte) error {
	*n = string(value) != "null"
	return nil
}

// zeroChecker is an input with fields whose zero stands for "not set".
type zeroChecker interface {
	CheckZeros(given func(field string) bool) error
}

func refuseZero(field string, isZero bool, given func(field string) bool) error {
	if isZero && given(field) {
		return fmt.Errorf("the field %q cannot be zero", field)
	}
	return nil
}

func checkNames(all []field, place, noun string, given []string) error {
	var valid []string
	for _, f := range all {
		if f.place == place {
			valid = append(valid, f.name)
		}
	}
	for _, name := range given {
		if len(valid) == 0 {
			return fmt.Errorf("unknown %s %q: this route takes none", noun, name)
		}
		if !slices.Contains(valid, name) {
			return fmt.Errorf("unknown %s %q: the choices are %s", noun, name, strings.Join(valid, ", "))
		}
	}
	return nil
}

// describeJSONError leaves Go's type names out of a decoder's error.
func describeJSONError(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return errors.New("the body must be a JSON object")
		}
		name := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return fmt.Errorf("the field %q takes a JSON %s, and cannot hold this %s", name, jsonKind(mismatch.Type), mismatch.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the body is not JSON, at byte %d: %w", syntax.Offset, err)
	}
	return err
}

// setParameter gives a field the texts of its parameter. Only a slice takes several.
func setParameter(v reflect.Value, texts []string) error {
	switch {
	case len(texts) == 0:
		return nil
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(texts), len(texts)))
		for i := range texts {
			if err := setParameter(v.Index(i), texts[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	case len(texts) > 1:
		return errors.New("it is given more than once")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return setParameter(v.Elem(), texts)
	}
	if parser, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return parser.UnmarshalText([]byte(texts[0]))
	}
	if v.Kind() == reflect.String {
		v.SetString(texts[0])
	} else if texts[0] == "null" || json.Unmarshal([]byte(texts[0]), v.Addr().Interface()) != nil {
		return fmt.Errorf("%q is not a valid %s", texts[0], jsonKind(v.Type()))
	}
	return nil
}
