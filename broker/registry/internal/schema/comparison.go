package schema

import "slices"

// The limits on one comparison of two schemas.
const (
	// MaxSteps is about the number of pairs of types that are looked at.
	MaxSteps = 2_000_000
	// MaxComparisonDepth is how deep it goes, through named types and $ref.
	MaxComparisonDepth = 10 * MaxDepth
	// MaxMessages is how many incompatibilities are listed.
	MaxMessages = 1000
)

// maxMessageBytes limits the incompatibilities that are listed, in all.
const maxMessageBytes = 1 << 20

// Messages words each problem, until the limit on their length is reached.
func Messages[T any](problems []T, message func(T) string) []string {
	var messages []string
	for i, length := 0, 0; i < len(problems) && length < maxMessageBytes; i++ {
		messages = append(messages, message(problems[i]))
		length += len(messages[i])
	}
	return messages
}

// TooComplex is the one incompatibility of two schemas whose comparison passes a limit.
const TooComplex = "The schemas are too complex for kafsim to compare"

// Path is a place in a schema. Nil is the root.
type Path struct {
	parent *Path
	step   string
}

// To returns the place one step further in.
func (p *Path) To(step string) *Path { return &Path{p, step} }

// Steps lists the steps from the root.
func (p *Path) Steps() []string {
	var steps []string
	for ; p != nil; p = p.parent {
		steps = append(steps, p.step)
	}
	slices.Reverse(steps)
	return steps
}
