package expression

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

var (
	cells = map[string]cell.Cell{
		"n": cell.OfInt(42), "zero": cell.OfInt(0), "price": cell.OfFloat(1.5), "event": cell.OfText("logout"), "zip": cell.OfText("007"),
		"done": cell.OfText("TRUE"), "unit price": cell.OfInt(3), "user.tags.0": cell.OfText("new"), "count": cell.OfInt(1 << 40), "gone": {},
		"t": cell.OfText("2024-05-13T23:30:00Z"), "paid": cell.OfText("2024-05-14 02:00"), "took": cell.OfText("1.5s"), "huge": cell.OfUint(1<<63 + 1),
	}
	written = map[string]string{"n": "42", "price": "1.50"}
)

var berlin = time.FixedZone("", 2*3600)

func evaluate(t *testing.T, text string) (bool, error) {
	t.Helper()
	var row []cell.Cell
	scope := Scope{Zone: berlin, ReadTime: stamp.Alone(berlin, 0), TypeOf: func(name string) Type { return map[string]Type{"t": Time}[name] }}
	p, err := NewPredicate(text, scope, func(name string, as Type) int {
		v := cells[name]
		if text, differs := written[name]; differs && as == Text {
			v = cell.OfText(text)
		} else if name == "zip" && as.isNumeric() {
			v = cell.OfInt(7)
		}
		row = append(row, v)
		return len(row) - 1
	})
	if err != nil {
		return false, fmt.Errorf("compiling %w", err)
	}
	return p.Holds(row)
}

func TestWhatHolds(t *testing.T) {
	for _, text := range []string{
		`event == "logout"`, `event in ["quit", "logout"]`, `event not in ["a"]`, `n in [41, 42]`, `n in 40..50`, `n in ["42"]`,
		`n == 42.0`, `n == "42"`, `price == "1.50"`, `price > 1`, `string(price) endsWith "0"`, `zip == "007"`, `zip == 7`, `n[:1] == "4"`,
		`done`, `done == true`, `n`, `!zero`, `(n > 1) + (n > 2) == 2`, `-(n > 1) == -1`, `count == 1099511627776`,
		`$env["unit price"] * 2 == 6`, `user.tags[0] == "new"`, `let twice = n * 2; twice == 84`, `let n = 1; $env["n"] == 42`,
		`upper(event) matches "^LOG"`, `split(event, "g")[1] == "out"`, `any([1, 42], # == n)`, `none([1, 2], # == gone)`,
		`gone == nil`, `n != nil`, `(gone ?? 1) == 1`, `(gone + 1) == nil`, `upper(gone) == nil`, `gone > 1 ? false : true`,
		`split(gone, "a")[0] == nil`, `zero == 0 || n % zero == 1`, `date("2024-05-01").Year() == 2024`,
		`zip + zip == 14`, `t >= "2024-05-14"`, `t < "14 May 2024 00:00 UTC"`, `t in ["2024-05-14 01:30"]`, `t startsWith "2024-05-13"`, `paid > t`,
		`paid - t == 1800`, `abs(t - paid) == 1800`, `paid - t == duration("30m")`, `t + duration("1h") > paid`, `date(t).Hour() == 1`, `date(gone).Hour() == nil`, `paid < "2024-05-14T00:00:01Z"`,
		`duration(took) > 1`, `duration(took) * 2 == duration("3s")`, `all([1], duration(took) > #)`, `all([1], t >= "2024-05-14")`, `event != 1`,
		`huge - 1 > 9223372036854775807`, `huge % 2 == 1`, `huge > count`, `price % 1 == 0.5`, `7 / 2 == 3.5`, `2 ** 3 == 8`, `price in [1.5, "x"]`,
		`let n = n + 1; n == 43`, `(let n = 1; n) + n == 43`,
	} {
		holds, err := evaluate(t, text)
		require.NoError(t, err)
		assert.True(t, holds, text)
	}
}

func TestWhatIsMissingHoldsNeitherWay(t *testing.T) {
	for _, text := range []string{`gone`, `gone == 1`, `gone != "a"`, `gone < n`, `gone in [1]`, `gone contains "a"`, `len(gone) > 0`, `-gone * 2`, `gone == gone`} {
		for _, form := range []string{"%s", "not (%s)"} {
			holds, err := evaluate(t, fmt.Sprintf(form, text))
			require.NoError(t, err)
			assert.False(t, holds, form, text)
		}
	}
}

// Kleene's logic is min, max and negation over -1, 0 and 1.
func TestLogicHasThreeValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var draw func(depth int) (string, int)
	draw = func(depth int) (string, int) {
		if depth == 0 {
			i := random.IntN(3)
			return []string{"n < 0", "gone < 0", "n > 0"}[i], i - 1
		}
		a, x := draw(random.IntN(depth))
		b, y := draw(depth - 1)
		i := random.IntN(3)
		return []string{"(" + a + " and " + b + ")", "(" + a + " || " + b + ")", "!(" + b + ")"}[i], []int{min(x, y), max(x, y), -y}[i]
	}
	for range 200 {
		text, want := draw(3)
		holds, err := evaluate(t, fmt.Sprintf("(%s) == %s", text, []string{"false", "nil", "true"}[want+1]))
		require.NoError(t, err)
		assert.True(t, holds, text)
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		` `:                   `compiling the expression is empty`,
		`event = "logout"`:    `compiling "event = \"logout\"", at character 7: unexpected token`,
		`n > lowr(event)`:     `compiling "n > lowr(event)", at character 5: there is no function lowr`,
		`now() > n`:           `there is no function now`,
		`$env[event]`:         `at character 5: the name of a column cannot be computed`,
		`len($env) > 1`:       `$env needs a column`,
		`"a" > 1`:             `compiling "\"a\" > 1", at character 5: "a" is text, and 1 is a number; convert one`,
		`event matches "("`:   `compiling "event matches \"(\"", at character`,
		`event > 1`:           `"event > 1", at character 7: event is the text "logout", and 1 is the number 1; convert one`,
		`event`:               `event: the text "logout" is neither true nor false`,
		`n && event`:          `at character 6: event: the text "logout" is neither true nor false`,
		`upper(event) * 2`:    `compiling "upper(event) * 2", at character 14: upper(event) is text, and * needs a number; use float(upper(event))`,
		`t > "noon"`:          `compiling "t > \"noon\"", at character 3: t and "noon" are not both times`,
		`date(paid) > 5`:      `compiling "date(paid) > 5", at character 12: paid is a time, and 5 is a number`,
		`lower(event)`:        `compiling "lower(event)", at character 1: lower(event) is text, and not true or false`,
		`count * count > 1`:   `does not fit 64 bits`,
		`n % zero`:            `division by 0`,
		`all([1], event > #)`: `> cannot take the text "logout" and the number 1`,
		`date(event) > t`:     `column "event": "logout": not a time`,
	} {
		_, err := evaluate(t, text)
		assert.ErrorContains(t, err, want)
	}
}
