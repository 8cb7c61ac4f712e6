package number_test

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/spec/number"
)

func show(v number.Value, ok bool) string {
	switch {
	case !ok:
		return "no"
	case v.Whole:
		return strconv.FormatInt(v.Int, 10)
	}
	return strconv.FormatFloat(v.Float, 'g', -1, 64)
}

var cases = map[string][2]string{ // with a decimal point, and with a decimal comma
	"12":                   {"12", "12"},
	"-.5":                  {"-0.5", "no"},
	"5.":                   {"5", "no"},
	"−1,5":                 {"no", "-1.5"},
	"1.234":                {"1.234", "1234"},
	"0.234":                {"0.234", "no"},
	"1234.567":             {"1234.567", "no"},
	"1,234,567.5":          {"1.2345675e+06", "no"},
	"1.234.567":            {"no", "1234567"},
	"12,34,567":            {"1234567", "no"},
	"1,23":                 {"no", "1.23"},
	"1,2345":               {"no", "1.2345"},
	"1,234,56":             {"no", "no"},
	"1\u202f234,5":         {"no", "1234.5"},
	"1'234.5":              {"1234.5", "no"},
	"1 234'567":            {"no", "no"},
	"1 2":                  {"no", "no"},
	"1,234E+03":            {"no", "1234"},
	"9007199254740993.00":  {"9007199254740993", "no"},
	"-9223372036854775808": {"-9223372036854775808", "-9223372036854775808"},
	"9223372036854775808":  {"9.223372036854776e+18", "9.223372036854776e+18"},
	"00009007199254740993": {"9007199254740993", "9007199254740993"},
	"-Infinity":            {"-Inf", "-Inf"},
	"nan":                  {"NaN", "NaN"},
	"1e999":                {"no", "no"},
	"":                     {"no", "no"},
	"-":                    {"no", "no"},
	".":                    {"no", "no"},
	"1e":                   {"no", "no"},
	"0x10":                 {"no", "no"},
	"1_000":                {"no", "no"},
	"5%":                   {"no", "no"},
	"(5)":                  {"no", "no"},
}

func TestParse(t *testing.T) {
	for text, want := range cases {
		got := [2]string{show(number.Parse([]byte(text), number.Point)), show(number.Parse([]byte(text), number.Comma))}
		assert.Equal(t, want, got, "%q", text)
	}
}

var (
	ungrouped = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	ungroup   = strings.NewReplacer(",", "", " ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", "\u2009", "", "−", "-")
	swapMarks = strings.NewReplacer(",", ".", ".", ",")
)

// FuzzParse compares with strconv and math/big, and the fast paths with the slow one.
func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	for n := 8; n <= 20; n++ {
		f.Add("17145648901234567891"[:n])
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, ok := number.Digits([]byte(text))
		want, err := strconv.ParseUint(text, 10, 64)
		require.Equal(t, err == nil && 9 <= len(text) && len(text) <= 19, ok)
		require.True(t, !ok || n == want)

		v, ok := number.Parse([]byte(text), number.Point)
		if fast, taken := number.Plain([]byte(text), number.Point); taken {
			require.True(t, ok)
			require.Equal(t, v, number.FromFloat(fast))
		}
		if short, taken := number.Short(append(make([]byte, 0, 8), text...)); taken {
			require.Equal(t, number.Value{Int: short, Whole: true}, v)
		}
		if other, otherOK := number.Parse([]byte(swapMarks.Replace(text)), number.Comma); otherOK {
			require.Equal(t, show(v, ok), show(other, true))
		}
		number.Unmistakable([]byte(text))

		bare := ungroup.Replace(text)
		float, err := strconv.ParseFloat(bare, 64)
		if !ok {
			require.False(t, err == nil && ungrouped.MatchString(text), "refused")
			return
		}
		if math.IsNaN(v.Float) {
			require.True(t, strings.HasSuffix(strings.ToLower(text), "nan"))
			return
		}
		require.NoError(t, err)
		require.Equal(t, float, v.Float+float64(v.Int))
		if exact, isInt := new(big.Int).SetString(bare, 10); isInt && exact.IsInt64() {
			require.Equal(t, number.Value{Int: exact.Int64(), Whole: true}, v)
		}
	})
}
