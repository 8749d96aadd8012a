package main

import (
	"fmt"
	"time"
)

// printRow has fixed widths, so that each row can appear as soon as it is measured.
func printRow(work, sluice, peer, result, target, verdict string) {
	fmt.Printf("%-44s %10s %10s %10s  %-22s %s\n", work, sluice, peer, result, target, verdict)
}

// printRatio shows how many times less CPU Sluice took than kustomize or helm.
func printRatio(work string, sluice, peer time.Duration, must, aim float64) {
	ratio := peer.Seconds() / sluice.Seconds()
	printRow(work, seconds(sluice), seconds(peer), times(ratio), fmt.Sprintf("%.0f×, aim for %.0f×", must, aim), verdict(ratio >= must))
}

func printUnder(work string, took, limit time.Duration) {
	printRow(work, seconds(took), "", "", "under "+limit.String(), verdict(took < limit))
}

func printMemory(work string, peak, limitMB int64) {
	if peak == 0 {
		printRow(work, "unknown", "", "", "", "")
		return
	}
	printRow(work, megabytes(peak), "", "", fmt.Sprintf("under %d MB", limitMB), verdict(peak < limitMB*1e6))
}

func megabytes(size int64) string { return fmt.Sprintf("%d MB", size/1e6) }

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f s", d.Seconds()) }

func times(ratio float64) string { return fmt.Sprintf("%.1f×", ratio) }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
