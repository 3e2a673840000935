package view

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/sorting"
)

const maxFindings = 200

// scanningRules read every record, so they run only when the user asks.
var scanningRules = []string{"key-moved", "write-never-stored", "unframed-record", "unknown-schema-id"}

// scan is what the scanning rules found at one time.
type scan struct {
	run, version string
	time         time.Time
	findings     []broker.Finding
}

// FindingList is the audit as far as it is known.
type FindingList struct {
	Findings []broker.Finding `json:"findings"`
	Total    int              `json:"total"`
	// Scan is nil if the records have not been scanned in this run.
	Scan *ScanStatus `json:"scan"`
}

// ScanStatus describes the last scan.
type ScanStatus struct {
	Time int64 `json:"time"`
	// Stale says that records have changed since.
	Stale bool `json:"stale"`
}

// Findings lists the clients' mistakes: errors, then warnings, then notices.
func (v *Views) Findings() FindingList {
	var list FindingList
	run, version := v.recordsVersion()
	last := v.scanOf(run)
	if last != nil {
		list.Scan = &ScanStatus{last.time.UnixMilli(), last.version != version}
	}
	all := v.findings(last)
	list.Findings, list.Total = first(maxFindings, all), len(all)
	return list
}

// Scan reads every record, and keeps what it finds for Findings.
func (v *Views) Scan() FindingList {
	s := &scan{time: time.Now()}
	s.run, s.version = v.recordsVersion()
	s.findings = slices.DeleteFunc(v.audit(nil), func(f broker.Finding) bool { return !slices.Contains(scanningRules, f.Rule) })
	v.mu.Lock()
	v.lastScan = s
	v.mu.Unlock()
	return v.Findings()
}

func (v *Views) recordsVersion() (run, version string) {
	v.runner.Run(func(state *core.Core) {
		run, version = v.runOf(state), versionOf(state, state.Cluster().Topics()...)
	})
	return run, version
}

func (v *Views) scanOf(run string) *scan {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.lastScan == nil || v.lastScan.run != run {
		return nil
	}
	return v.lastScan
}

func (v *Views) findings(last *scan) []broker.Finding {
	all := v.audit(scanningRules)
	if last != nil {
		all = append(all, last.findings...)
	}
	order := []string{"error", "warning", "notice"}
	sorting.SortStable(all, func(a, b broker.Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return all
}

func (v *Views) audit(ignore []string) []broker.Finding {
	audit, _ := v.cluster.Audit(broker.AuditOptions{Ignore: ignore}) // only an unknown rule is refused
	return slices.Concat(audit.Findings, audit.Notices)
}
