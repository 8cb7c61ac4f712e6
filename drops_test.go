package tidemark_test

import (
	"bytes"
	"log"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
)

func TestDropsAreLoggedOnceAMinuteUnlessTheyAreHandled(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))

	play := func(options ...tidemark.Option[reading]) []string {
		logged.Reset()
		mock := clock.NewMock()
		svc, _ := serve(t, newSums(t, tidemark.Config{Watermark: ascending, Clock: mock}, options...))
		require.NoError(t, svc.Push(t.Context(), at("a", 100, 1), at("b", 100, 1)))
		for range 4 {
			require.NoError(t, svc.Push(t.Context(), at("a", 1, 1)))
			_, err := svc.Peek(t.Context(), "a") // which waits for the push
			require.NoError(t, err)
			mock.Add(20 * time.Second)
		}
		require.NoError(t, svc.Finish(t.Context()))
		return strings.FieldsFunc(logged.String(), func(r rune) bool { return r == '\n' })
	}
	lines := play()
	require.Len(t, lines, 2)
	assert.Contains(t, lines[0], "dropped=1 most_behind_watermark=1m39s")
	assert.Regexp(t, "dropped=[23] ", lines[1])
	assert.Empty(t, play(tidemark.OnDropped(new(trace).drop)))
}
