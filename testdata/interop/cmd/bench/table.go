//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// table collects the samples of each figure, by target.
type table struct {
	figures []string
	samples map[[2]string][]float64
}

func (t *table) add(figure, target string, sample float64) {
	if t.samples == nil {
		t.samples = map[[2]string][]float64{}
	}
	if !slices.Contains(t.figures, figure) {
		t.figures = append(t.figures, figure)
	}
	key := [2]string{figure, target}
	t.samples[key] = append(t.samples[key], sample)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(samples []float64) float64 {
	slices.Sort(samples)
	return (samples[len(samples)/2] + samples[(len(samples)-1)/2]) / 2
}

func digits(x float64) string {
	if x >= 1000 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// print writes Markdown: each target's median, and beside a peer's, kafsim's as a multiple of it.
func (t *table) print(w io.Writer, targets []string) {
	_, _ = fmt.Fprintf(w, "| figure | %s |\n|%s\n", strings.Join(targets, " | "), strings.Repeat(" --- |", len(targets)+1))
	for _, figure := range t.figures {
		cells, ours := []string{figure}, t.samples[[2]string{figure, kafsim}]
		for _, target := range targets {
			cell := ""
			if samples := t.samples[[2]string{figure, target}]; samples != nil {
				cell = digits(median(samples))
				if target != kafsim && ours != nil && median(samples) > 0 {
					cell += " (" + digits(median(ours)/median(samples)) + "x)"
				}
			}
			cells = append(cells, cell)
		}
		_, _ = fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}
