package goapps

import "testing"

func TestTenants(t *testing.T) {
	ctx, client := begin(t)
	for range 3 {
		partitions, err := addTenant(ctx, client, randomName("tenant"))
		must(t, err)
		if partitions != 4 {
			t.Fatalf("the tenant has %d partitions, want 4", partitions)
		}
	}
}
