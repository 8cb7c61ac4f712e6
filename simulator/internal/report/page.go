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
	// The aside follows the verdict. It summarises the advice if the page leads with the replay,
	// and the reverse.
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
	// ByLine is true if the recording has no arrival times.
	ByLine bool `json:"byLine"`
	// PerKey says that each key has its own watermark and its own newest event time.
	PerKey bool `json:"perKey,omitzero"`
	// AllowedLateness is 0 if the lateness is unlimited.
	AllowedLateness float64 `json:"allowedLateness"`
	// Origin is the time from which dots count.
	Origin float64 `json:"origin"`
	// Behind and Transit have a list of dots for each outcome. A dot's height is its lag behind the
	// newest timestamp in Behind, and behind the clock in Transit.
	Behind  [][]Dot `json:"behind"`
	Transit [][]Dot `json:"transit"`
	// Watermark traces the watermark, on the same scale as Behind.
	Watermark    []Dot        `json:"watermark"`
	Lateness     []Bin        `json:"lateness"`
	Completeness Completeness `json:"completeness"`
	Windows      []Window     `json:"windows"`
	// Dots and windows refer to these by index.
	Keys        []string `json:"keys"`
	Definitions []string `json:"definitions"`
	Columns     []string `json:"columns"`
}

// Dot is one or more events, or the watermark at an event's arrival. It is an array because field
// names would double the size of the page.
type Dot [Events + 1]float64

// The indexes of a Dot. Age is the clock minus the timestamp.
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

// Window is one window's results, with a value for each column. A value is nil unless it is a
// finite number. First and Final are nil if the replay lacks the window.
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
