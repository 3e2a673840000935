package goapps

import (
	"maps"
	"testing"
)

func TestStock(t *testing.T) {
	ctx, client := begin(t)
	must(t, createTopic(ctx, client, "stock", 1))
	saved := map[string]string{"bolts": "40", "nuts": "35"}
	must(t, saveStock(ctx, "stock", saved))
	restored, err := restoreStock(ctx, "stock")
	must(t, err)
	if !maps.Equal(restored, saved) {
		t.Fatalf("restored %v, want %v", restored, saved)
	}
}
