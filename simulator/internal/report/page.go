package report

import (
	"embed"
	"html/template"
	"io"
	"time"
)

// The folder uplot holds the files of uPlot 1.6.32, unchanged.
//
//go:embed page uplot
var files embed.FS

// Page is a report that needs no other file and no network.
type Page struct {
	Title string
	Document
	// The aside follows the verdict, with the second finding.
	AsideTitle string
	Aside      []string
	Tiles      []Tile
	Charts     Charts
	// These sentences say what the charts leave out, and what zone they show.
	SharedDots, WindowSampling, Zone string
}

// Tile is a headline figure.
type Tile struct{ Value, Label string }

// Charts is the data that the page's script draws. Times and durations are in
// milliseconds, and times are shifted to the zone that is shown.
type Charts struct {
	// ByLine says that there are no arrival times.
	ByLine bool `json:"byLine"`
	// PerKey says that each key has its own watermark and its own newest event time.
	PerKey bool `json:"perKey,omitzero"`
	// AllowedLateness is 0 if it is endless.
	AllowedLateness float64 `json:"allowedLateness"`
	// Origin is the time from which dots count.
	Origin float64 `json:"origin"`
	// Behind and Transit have a list for each outcome. Their heights are the distance to the newest event time, and to the clock.
	Behind  [][]Dot `json:"behind"`
	Transit [][]Dot `json:"transit"`
	// Watermark has the heights of Behind.
	Watermark    []Dot        `json:"watermark"`
	Lateness     []Bin        `json:"lateness"`
	Completeness Completeness `json:"completeness"`
	Windows      []Window     `json:"windows"`
	// Dots and windows hold positions in these.
	Keys        []string `json:"keys"`
	Definitions []string `json:"definitions"`
	Columns     []string `json:"columns"`
}

// Dot is an event that may stand for more, or the watermark that an event met.
// It is an array, since names would double the size of the page.
type Dot [Events + 1]float64

// The parts of a Dot. Age is how far its time lies behind the clock.
const (
	Clock = iota
	Age
	Height
	Line
	Key
	Events
)

// Bin counts, by outcome, the events that were about equally far behind.
type Bin struct {
	Label  string  `json:"label"`
	About  string  `json:"about"`
	Counts []int64 `json:"counts"`
}

// Completeness is how many of Events are late at each delay.
type Completeness struct {
	Curve  []Loss  `json:"curve"`
	Events int64   `json:"events"`
	Target float64 `json:"target"`
	Marks  []Mark  `json:"marks"`
}

// Loss is a point of the curve of [Completeness].
type Loss struct {
	Delay float64 `json:"delay"`
	Lost  int64   `json:"lost"`
}

// Mark points out a delay.
type Mark struct {
	Delay  float64 `json:"delay"`
	Label  string  `json:"label"`
	Advice bool    `json:"advice"`
}

// Window has a value for each column, which is nil if it is no finite number.
// First and Final are nil if the window is missing.
type Window struct {
	Definition int        `json:"d"`
	Key        int        `json:"k"`
	Start      float64    `json:"s"`
	End        float64    `json:"e"`
	First      []*float64 `json:"first"`
	Final      []*float64 `json:"final"`
	True       []*float64 `json:"true"`
	Wrong      bool       `json:"wrong,omitempty"`
}

// Write writes the page as HTML.
func (p Page) Write(w io.Writer) error {
	layout, err := template.ParseFS(files, "page/report.html")
	if err != nil {
		return err
	}
	embedded := func(name string) string {
		data, _ := files.ReadFile(name) // the browser check fails if one is missing
		return string(data)
	}
	var scripts []template.JS
	for _, name := range []string{"uplot/uPlot.iife.min.js", "page/axes.js", "page/chart.js", "page/report.js"} {
		scripts = append(scripts, template.JS(embedded(name)))
	}
	return layout.Execute(w, struct {
		Page
		Styles  template.CSS
		Scripts []template.JS
		Licence string
	}{p, template.CSS(embedded("uplot/uPlot.min.css") + embedded("page/report.css")), scripts, embedded("uplot/LICENSE")})
}

// Milliseconds returns d in the unit of the charts.
func Milliseconds(d time.Duration) float64 { return float64(d/time.Microsecond) / 1000 }
