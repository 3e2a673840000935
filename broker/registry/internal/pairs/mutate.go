package pairs

import (
	"math/rand/v2"
	"slices"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// Tree parses JSON that a generator wrote.
func Tree(text string) *jsontree.Value {
	v, err := jsontree.Parse(text, jsontree.Syntax{})
	if err != nil {
		panic(text + ": " + err.Error())
	}
	return v
}

// Find lists v and the values inside it for which match holds.
func Find(v *jsontree.Value, match func(*jsontree.Value) bool) []*jsontree.Value {
	var found []*jsontree.Value
	v.Any(func(v *jsontree.Value) bool {
		if match(v) {
			found = append(found, v)
		}
		return false
	})
	return found
}

// Remove takes a member out of an object.
func Remove(v *jsontree.Value, name string) {
	*v = jsontree.Value{Kind: v.Kind, Members: slices.DeleteFunc(v.Members, func(m jsontree.Member) bool { return m.Name == name })}
}

// Shuffle reorders the members of every object.
func Shuffle(random *rand.Rand, v *jsontree.Value) {
	for _, object := range Find(v, func(v *jsontree.Value) bool { return v.Kind == jsontree.Object }) {
		members := object.Members
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		*object = jsontree.Value{Kind: jsontree.Object, Members: members}
	}
}

// AnyJSON returns a value of any type, with the numbers and strings that printers treat differently.
func AnyJSON(random *rand.Rand) string {
	switch random.IntN(8) {
	case 0:
		return "[" + Pick(random, "", AnyJSON(random), AnyJSON(random)+",1") + "]"
	case 1:
		return "{" + Pick(random, "", `"z":`+AnyJSON(random)+`,"a":1`, `"\uffee":1,"\ud83d\ude00":2,"B":3`) + "}"
	case 2:
		return Pick(random, "null", "true", "false")
	case 3, 4:
		return Pick(random, `""`, `"a"`, `"1"`, `"é\u00e9/\/<&"`, `"\"\\\b\f\n\r\t\u0001\u001f\u007f"`, `"日本\u2028\ud83d\ude00"`)
	}
	return Pick(random, "0", "-0", "1", "-7", "2147483648", "9223372036854775808", "0.0", "-0.0", "1.0", "1.50", "0.1", "1e2", "1E+2",
		"12.5e-1", "0.001", "0.0001", "1e-7", "0.00000012", "1234567.5", "12345678.9", "1e23", "5e-324", "1e400", "0e3", "3.141592653589793238")
}

// Damage replaces or removes one value, whatever it means.
func Damage(random *rand.Rand, v *jsontree.Value) {
	target := Pick(random, Find(v, func(*jsontree.Value) bool { return true })...)
	if len(target.Members) > 0 && random.IntN(2) == 0 {
		Remove(target, Pick(random, target.Members...).Name)
		return
	}
	*target = *Tree(AnyJSON(random))
}
