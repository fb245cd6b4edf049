package views

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/value/money"
)

// Charts are drawn in a box of this size and stretched to fit; their labels are HTML, so they never stretch.
const (
	plotWidth  = 1000.0
	plotHeight = 200.0
)

// Series is one layer of a BarChart.
type Series struct {
	Name string
	Tone Tone
	// Href is where the legend leads.
	Href string
}

// Bar is one span of time. Its Counts are in the order of the chart's series.
type Bar struct {
	At     time.Time
	Counts []int64
	// Href leads to the rows behind the bar.
	Href string
}

// Point is an amount at a time.
type Point struct {
	At     time.Time
	Amount money.Amount
}

// scale maps values to heights, between round bounds that include zero.
type scale struct{ low, high, step float64 }

func newScale(low, high, leastStep float64) scale {
	const steps = 4
	low, high = min(low, 0), max(high, 0)
	if low == high {
		high = 1
	}
	rough := max((high-low)/steps, leastStep)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	return scale{low: math.Floor(low/step) * step, high: math.Ceil(high/step) * step, step: step}
}

func (s scale) y(value float64) float64 { return plotHeight * (s.high - value) / (s.high - s.low) }

// ticks run from the top down.
func (s scale) ticks() []float64 {
	var ticks []float64
	for n := int(math.Round(s.high / s.step)); n >= int(math.Round(s.low/s.step)); n-- {
		ticks = append(ticks, float64(n)*s.step)
	}
	return ticks
}

func (s scale) label(tick float64) string {
	places := max(0, -int(math.Floor(math.Log10(s.step)+1e-9)))
	return grouped(strconv.FormatFloat(tick, 'f', places, 64))
}

func coordinate(value float64) string { return strconv.FormatFloat(value, 'f', 2, 64) }

// timeLabels name the start, middle and end of a span.
func timeLabels(first, last time.Time) []string {
	layout := "Jan 2 15:04"
	switch span := last.Sub(first); {
	case span == 0:
		return []string{UTC(first)}
	case span > 5*24*time.Hour:
		layout = time.DateOnly
	case span < 10*time.Minute:
		layout = time.TimeOnly
	}
	middle := first.Add(last.Sub(first) / 2)
	return []string{first.UTC().Format(layout), middle.UTC().Format(layout), last.UTC().Format(layout) + " UTC"}
}

func barScale(bars []Bar) scale {
	var tallest int64
	for _, bar := range bars {
		var total int64
		for _, count := range bar.Counts {
			total += count
		}
		tallest = max(tallest, total)
	}
	return newScale(0, float64(tallest), 1)
}

// barLabels span the whole plot, so the last is where the last bar ends.
func barLabels(bars []Bar) []string {
	first, last := bars[0].At, bars[len(bars)-1].At
	if len(bars) > 1 {
		last = last.Add(last.Sub(bars[len(bars)-2].At))
	}
	return timeLabels(first, last)
}

type segment struct {
	y, height float64
	tone      Tone
}

// segments stack from the ground. One refusal among thousands must still show, so none is thinner than a line.
func (b Bar) segments(series []Series, s scale) []segment {
	const thinnest = 1.5
	var segments []segment
	top := plotHeight
	for i, count := range b.Counts {
		if count > 0 {
			height := max(plotHeight-s.y(float64(count)), thinnest)
			top -= height
			segments = append(segments, segment{y: top, height: height, tone: series[i].Tone})
		}
	}
	return segments
}

func (b Bar) summary(series []Series) string {
	lines := []string{UTC(b.At)}
	for i, count := range b.Counts {
		if count > 0 {
			lines = append(lines, series[i].Name+": "+Count(count))
		}
	}
	return strings.Join(lines, "\n")
}

func (p Point) value() float64 { return p.Amount.Decimal().InexactFloat64() }

func lineScale(points []Point) scale {
	var low, high float64
	for _, point := range points {
		low, high = min(low, point.value()), max(high, point.value())
	}
	return newScale(low, high, 0)
}

func pointX(points []Point, i int) float64 {
	span := points[len(points)-1].At.Sub(points[0].At)
	if span <= 0 {
		return 0
	}
	return plotWidth * float64(points[i].At.Sub(points[0].At)) / float64(span)
}

// pointWidth is how far a point's amount holds.
func pointWidth(points []Point, i int) float64 {
	if i == len(points)-1 {
		return plotWidth - pointX(points, i)
	}
	return pointX(points, i+1) - pointX(points, i)
}

// linePath moves in steps, because a balance holds until the next entry.
func linePath(points []Point, s scale) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %.2f", s.y(points[0].value()))
	for i, point := range points {
		fmt.Fprintf(&path, "H%.2fV%.2f", pointX(points, i), s.y(point.value()))
	}
	return path.String() + "H" + coordinate(plotWidth)
}
