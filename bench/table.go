package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func printHeader(cells ...string) {
	printRow(cells...)
	printRow(append([]string{"---"}, slices.Repeat([]string{"---:"}, len(cells)-1)...)...)
}

func printComparison(workloads []workload, peers []peer) error {
	var columns []string
	for _, p := range peers {
		columns = append(columns, p.column)
	}
	columns = slices.Compact(columns)
	withTarget, withPython := workloads[0].target > 0, slices.Contains(columns, "asyncio")

	header := slices.Concat([]string{"workload"}, columns, []string{columns[0] + " allocations", "× goroutines"})
	if withTarget {
		header = append(header, "target")
	}
	if withPython {
		header = append(header, "× Python")
	}
	printHeader(header...)

	var ratios []float64
	var logSum float64
	for _, w := range workloads {
		samples, err := best(w, peers)
		if err != nil {
			return err
		}
		row := []string{"`" + w.name + "`"}
		for _, column := range columns {
			row = append(row, fmt.Sprintf("%.0f", samples[column].ns))
		}
		own := samples[columns[0]]
		ratio := samples["goroutines"].ns / own.ns
		ratios, logSum = append(ratios, ratio), logSum+math.Log(ratio)
		row = append(row, fmt.Sprintf("%.1f", own.allocs), fmt.Sprintf("**%.2f**", ratio))
		if withTarget {
			row = append(row, fmt.Sprint(w.target))
		}
		if withPython {
			ns := samples["asyncio"].ns
			if uvloop, ok := samples["uvloop"]; ok {
				ns = min(ns, uvloop.ns)
			}
			row = append(row, fmt.Sprintf("%.1f", ns/own.ns))
		}
		printRow(row...)
		if own.p99 > 0 {
			peer := samples["goroutines"].p99
			printRow("its 99th percentile", fmt.Sprintf("%.0f", own.p99), fmt.Sprintf("%.0f", peer), "", fmt.Sprintf("%.2f", peer/own.p99), "")
		}
	}
	fmt.Printf("\nNanoseconds for each operation. Geometric mean: **%.2f×** goroutines.\n", math.Exp(logSum/float64(len(ratios))))
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, []byte(drawChart(workloads, ratios)), 0o644)
}

// printScale measures each workload at a tenth of its size and at the whole.
func printScale(workloads []workload) error {
	printHeader("workload", "size", "ns each", "bytes each", "size", "ns each", "bytes each")
	for _, w := range workloads {
		row := []string{"`" + w.name + "`"}
		for _, w.ops = range []int{w.ops / 10, w.ops} {
			samples, err := best(w, goPeers()[:1])
			if err != nil {
				return err
			}
			row = append(row, fmt.Sprint(w.ops), fmt.Sprintf("%.0f", samples["aio"].ns), fmt.Sprintf("%.0f", samples["aio"].bytes))
		}
		printRow(row...)
	}
	return nil
}

// drawChart returns an SVG bar chart of the ratios.
func drawChart(workloads []workload, ratios []float64) string {
	const left, top, pitch, span = 120.0, 44, 26, 460.0
	unit, bottom := span/max(1, slices.Max(ratios)), top+pitch*len(ratios)
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="%d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%.0f" y="24" font-weight="bold">Speed of aio, as a multiple of goroutines with context</text>
`, bottom+28, left)
	for i, ratio := range ratios {
		y := top + pitch*i
		fmt.Fprintf(&b, `<text x="%.0f" y="%d" text-anchor="end">%s</text><rect x="%.0f" y="%d" width="%.0f" height="18" fill="#2a7ab0"/><text x="%.0f" y="%[2]d">%.1[8]f×</text>`+"\n",
			left-8, y+14, workloads[i].name, left, y, ratio*unit, left+max(ratio, 1)*unit+6, ratio)
	}
	fmt.Fprintf(&b, `<path d="M%.0f %dV%d" stroke="#222" stroke-dasharray="3"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">goroutines</text>
</svg>
`, left+unit, top-6, bottom, bottom+16)
	return b.String()
}
