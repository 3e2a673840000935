package view

import "github.com/kafsim/kafsim/broker/internal/fault"

// ChoicesQuery names the API whose errors are wanted. Without one, all are.
type ChoicesQuery struct {
	API string `query:"api"`
}

// Choices are the names that the page's forms suggest.
type Choices struct {
	Actions []string `json:"actions"`
	APIs    []string `json:"apis"`
	Errors  []string `json:"errors"`
}

// Choices lists the valid names.
func (v *Views) Choices(q ChoicesQuery) Choices {
	served := v.runner.ServedAPIs()
	return Choices{fault.Actions(), fault.APINames(served), append([]string{}, fault.ErrorsOf(q.API, served)...)}
}
