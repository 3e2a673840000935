package rest

import (
	"mime"
	"slices"
	"strconv"
	"strings"
)

// The media types, in the order that the registry prefers.
const (
	V1JSON       = "application/vnd.schemaregistry.v1+json"
	registryJSON = "application/vnd.schemaregistry+json"
	plainJSON    = "application/json"
)

func isReadable(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return slices.Contains([]string{"", V1JSON, registryJSON, plainJSON, "application/octet-stream", "application/*", "*/*"}, strings.TrimSpace(mediaType))
}

// accepted calls f for each media type in the Accept headers, with its weight.
func accepted(headers []string, f func(mediaType string, weight float64)) {
	for item := range strings.SplitSeq(strings.Join(headers, ","), ",") {
		mediaType, params, err := mime.ParseMediaType(item)
		if err != nil {
			continue
		}
		weight, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			weight = 1
		}
		f(mediaType, weight)
	}
}

// negotiate returns the type to answer with, or nothing if none is accepted.
func negotiate(headers []string) string {
	if strings.Join(headers, "") == "" {
		return V1JSON
	}
	offered := []string{V1JSON, registryJSON, plainJSON}
	best, bestWeight := -1, -1.0
	accepted(headers, func(mediaType string, weight float64) {
		i := slices.Index(offered, mediaType)
		if mediaType == "*/*" || mediaType == "*" || mediaType == "application/*" {
			i = 0
		}
		if i >= 0 && (weight > bestWeight || weight == bestWeight && i < best) {
			best, bestWeight = i, weight
		}
	})
	if best < 0 {
		return ""
	}
	return offered[best]
}

// AcceptsOnlyJSON reports whether Accept headers name the registry's types and no other.
func AcceptsOnlyJSON(headers []string) bool {
	some, all := false, true
	accepted(headers, func(mediaType string, _ float64) {
		isJSON := mediaType == V1JSON || mediaType == registryJSON || mediaType == plainJSON
		some, all = some || isJSON, all && isJSON
	})
	return some && all
}
