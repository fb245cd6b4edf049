package intake

import "github.com/prometheus/client_golang/prometheus"

type metrics struct {
	deliveries *prometheus.CounterVec
	latency    prometheus.Histogram
	groupSize  prometheus.Histogram
}

func newMetrics() *metrics {
	return &metrics{
		deliveries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "hookledger_deliveries_total", Help: "Deliveries that this process committed.",
		}, []string{"source", "origin", "outcome"}),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "hookledger_intake_seconds", Help: "Time from a webhook's last byte to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.002, 2, 13),
		}),
		groupSize: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "hookledger_group_size", Help: "Deliveries that shared one commit.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}),
	}
}

func (m *metrics) observe(committed *plan) {
	m.groupSize.Observe(float64(len(committed.decisions)))
	for _, count := range committed.Journal.Counts {
		m.deliveries.WithLabelValues(count.Source.String(), string(count.Origin), string(count.Outcome)).Inc()
	}
}

// Collectors returns this process's intake metrics.
func (in *Intake) Collectors() []prometheus.Collector {
	return []prometheus.Collector{in.metrics.deliveries, in.metrics.latency, in.metrics.groupSize}
}
