package fault

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The names by which a fault selects requests to the schema registry, which has none of its own for them.
const (
	// SchemaRegistry selects every request, and is the API of one that has no other name.
	SchemaRegistry     = "SchemaRegistry"
	RegisterSchema     = "RegisterSchema"
	LookUpSchema       = "LookUpSchema"
	GetSchema          = "GetSchema"
	GetSchemaVersion   = "GetSchemaVersion"
	CheckCompatibility = "CheckCompatibility"
	DeleteSchema       = "DeleteSchema"
)

var (
	registryAPIs    = []string{SchemaRegistry, RegisterSchema, LookUpSchema, GetSchema, GetSchemaVersion, CheckCompatibility, DeleteSchema}
	registryActions = []string{DropRequest, DropResponse, Hang, Delay, Error, ErrorAfter}
)

// RegistryRequest is a request to the schema registry.
type RegistryRequest struct {
	API string
	// Subject is empty if the request names none.
	Subject string
	// Client is the product that its User-Agent names.
	Client string
	// Route is the method and the path.
	Route string
}

// resolveRegistry reports whether the fault is one of the registry, and if so checks it.
func (f *Fault) resolveRegistry() (bool, error) {
	i := slices.IndexFunc(registryAPIs, func(api string) bool { return strings.EqualFold(api, f.API) })
	switch {
	case i >= 0:
		f.API = registryAPIs[i]
	case f.Subject == "":
		return false, nil
	case f.API == "":
		f.API = SchemaRegistry
	default:
		return true, fmt.Errorf("%s has no subject to select by; these have: %s", f.API, strings.Join(registryAPIs, ", "))
	}
	f.onRegistry = true
	switch {
	case !slices.Contains(registryActions, f.Action):
		return true, fmt.Errorf("the %s action does not hit the schema registry; these do: %s", f.Action, strings.Join(registryActions, ", "))
	case len(f.bodySelectors()) > 0 || f.Offset != nil || f.SelectsBroker() || f.ClientID != "":
		return true, fmt.Errorf("the only selector of %s is subject", f.API)
	case f.Action != Error && f.Action != ErrorAfter:
		return true, nil
	}
	if status, _ := f.RegistryError(); status < 400 || status > 599 {
		return true, fmt.Errorf("an error of the schema registry is an HTTP status from 400 to 599, or an error_code that begins with one, such as 50001; not %q", f.Error)
	}
	return true, nil
}

// RegistryError returns the HTTP status and the error_code of a fault of the registry, or zeros.
func (f *Fault) RegistryError() (status, code int) {
	code, err := strconv.Atoi(f.Error)
	switch {
	case err == nil && len(f.Error) == 3:
		return code, code
	case err == nil && len(f.Error) == 5:
		return code / 100, code
	}
	return 0, 0
}

// HitRegistry finds the faults that hit a request, and counts the hits.
func (s *Set) HitRegistry(req RegistryRequest) (hits Hits) {
	for _, f := range s.faults {
		selected := f.onRegistry && (f.API == SchemaRegistry || f.API == req.API) && (f.Subject == "" || f.Subject == req.Subject)
		if slot := hits.slot(f); selected && *slot == nil && !f.Ended && f.countHit() {
			*slot = f
		}
	}
	return hits
}
