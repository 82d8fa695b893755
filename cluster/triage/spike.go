package triage

import "time"

// A spike is at least MinSpike crashes in SpikeWindow, and ten times the cluster's usual number.
const (
	SpikeWindow = time.Hour
	MinSpike    = 20
	// SpikePause is how long a cluster that has spiked is not said to again.
	SpikePause = 12 * time.Hour
	// UsualDays is how many days before today give the usual number.
	UsualDays = 7

	spikeFactor = 10
)

// SpikeThreshold returns how many crashes in SpikeWindow make a spike, given a cluster's crashes in the UsualDays.
func SpikeThreshold(usual int64) int64 {
	return max(MinSpike, spikeFactor*usual/int64(UsualDays*24*time.Hour/SpikeWindow))
}
