//go:build unix

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var kills = flag.Int("kills", 20, "how often to kill the service")

// TestMain makes the test's own program the service, when it is started as that.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_SERVICE") == "" {
		os.Exit(m.Run())
	}
	main()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, dir string) *exec.Cmd {
	process := exec.CommandContext(t.Context(), os.Args[0], "-listen", "127.0.0.1:0", "-dir", dir)
	process.Env, process.Stderr = append(os.Environ(), "BE_THE_SERVICE=1"), os.Stderr
	return process
}

// killSoon kills a process after some spins.
func killSoon(t *testing.T, process *exec.Cmd, spins int) {
	for range spins {
		runtime.Gosched()
	}
	must(t, process.Process.Kill())
	if err := process.Wait(); process.ProcessState.Exited() {
		t.Fatal("the service ended by itself:", err)
	}
}

func start(t *testing.T, dir string) (process *exec.Cmd, url string) {
	process = command(t, dir)
	out, err := process.StdoutPipe()
	must(t, err)
	must(t, process.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return process, "http://" + strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
}

type row struct{ page, start string }

var noon = time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)

// patient ends the test's loops if the service hangs.
var patient = http.Client{Timeout: time.Minute}

// client makes up batches, and keeps the table that they should give.
type client struct {
	name    string
	random  *rand.Rand
	number  int64
	unacked []byte
	want    map[row]figures
}

// send sends the batch that has had no answer, or else a new one, and reports whether it was acknowledged.
func (c *client) send(url string, now time.Duration) bool {
	if c.unacked == nil {
		views := make([]view, 1+c.random.IntN(30))
		for i := range views {
			c.number++
			v := view{fmt.Sprint(c.number), fmt.Sprintf("/%s/%d", c.name, c.random.IntN(20)), noon.Add(now - time.Duration(c.random.IntN(200))*time.Second), c.random.Int64N(1000)}
			id := row{v.Page, v.At.Truncate(time.Minute).Format(time.RFC3339)}
			views[i], c.want[id] = v, figures{c.want[id].Views + 1, max(c.want[id].Slowest, v.MS)}
		}
		c.unacked, _ = json.Marshal(views) // these cannot fail
	}
	answer, err := patient.Post(url+"/views", "application/json", bytes.NewReader(c.unacked))
	if err != nil {
		return false
	}
	if answer.Body.Close(); answer.StatusCode == http.StatusNoContent {
		c.unacked = nil
	}
	return c.unacked == nil
}

func TestKillsAtRandomMomentsLeaveTheTableExact(t *testing.T) {
	dir, random, now := t.TempDir(), rand.New(rand.NewPCG(1, 1)), time.Duration(0)
	var clients []*client
	for i := range uint64(3) {
		clients = append(clients, &client{name: fmt.Sprint("web-", i), random: rand.New(rand.NewPCG(i, 2)), want: map[row]figures{}})
	}
	// Each life ends some acknowledgements and some spins after its start, while other requests are under way.
	for range *kills {
		process, url := start(t, dir)
		acknowledged := make(chan struct{}, 1<<16)
		var sending sync.WaitGroup
		now += 45 * time.Second
		for _, c := range clients {
			sending.Go(func() {
				for c.send(url, now) {
					acknowledged <- struct{}{}
				}
				acknowledged <- struct{}{} // or a service that fails would hang the test
			})
		}
		for range random.IntN(len(clients) + 1) {
			<-acknowledged
		}
		killSoon(t, process, random.IntN(50_000))
		if sending.Wait(); random.IntN(3) == 0 { // and once more, while it recovers
			process = command(t, dir)
			must(t, process.Start())
			killSoon(t, process, random.IntN(500_000))
		}
	}

	process, url := start(t, dir)
	want := map[row]figures{}
	for _, c := range clients {
		if !c.send(url, now) {
			t.Fatal("a batch was refused")
		}
		maps.Copy(want, c.want)
	}
	// Later views close the last minute.
	if closer := (&client{name: "closer", random: random, want: map[row]figures{}}); !closer.send(url, now+10*time.Minute) {
		t.Fatal("a batch was refused")
	}
	must(t, process.Process.Signal(syscall.SIGTERM))
	must(t, process.Wait())
	if got := readTable(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the table is\n%v\nand should be\n%v", got, want)
	}
}

func readTable(t *testing.T, dir string) map[row]figures {
	db, err := sql.Open("sqlite", filepath.Join(dir, "views.db"))
	must(t, err)
	defer db.Close()
	rows, err := db.Query(`SELECT * FROM minutes WHERE page LIKE '/web-%'`)
	must(t, err)
	got := map[row]figures{}
	for rows.Next() {
		var id row
		var f figures
		must(t, rows.Scan(&id.page, &id.start, &f.Views, &f.Slowest))
		got[id] = f
	}
	must(t, rows.Err())
	return got
}

func TestAViewThatIsSentTwiceCountsOnce(t *testing.T) {
	process, url := start(t, t.TempDir())
	call := func(method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		must(t, err)
		answer, err := http.DefaultClient.Do(request)
		must(t, err)
		defer answer.Body.Close()
		text, err := io.ReadAll(answer.Body)
		must(t, err)
		return strings.TrimSpace(fmt.Sprint(answer.StatusCode, " ", string(text)))
	}
	const views = `[{"id":"a1","at":"2024-05-01T12:00:05Z","page":"/home","ms":30}]`
	for _, step := range [][2]string{
		{call("POST", "/views", views), "204"},
		{call("POST", "/views", views), "204"},
		{call("POST", "/views", ""), "400 the body must be a JSON array of views: EOF"},
		{call("GET", "/minutes?page=/home", ""), "200 2024-05-01T12:00:00Z {Views:1 Slowest:30}"},
	} {
		if step[0] != step[1] {
			t.Errorf("got %s, want %s", step[0], step[1])
		}
	}
	must(t, process.Process.Signal(syscall.SIGTERM))
	must(t, process.Wait())
}
