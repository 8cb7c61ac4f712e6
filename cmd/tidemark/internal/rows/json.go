package rows

import (
	"strconv"

	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

// AppendJSON appends r as one JSON object, with no newline.
func (e *Encoder) AppendJSON(dst []byte, r job.Result) []byte {
	return e.appendFields(append(dst, '{'), r)
}

// appendFields appends all of r's object but the opening brace.
func (e *Encoder) appendFields(dst []byte, r job.Result) []byte {
	dst = append(dst, e.windowFields[r.Index-slicer.NoWindow]...)
	if e.keyFields == nil {
		dst = e.AppendKey(append(dst, `,"key":`...), r.Key)
	} else {
		for i, part := range job.SplitKey(r.Key, len(e.keyFields)) {
			dst = job.AppendString(append(dst, e.keyFields[i]...), part)
		}
	}
	dst = append(append(dst, `,"start":"`...), e.start.format(r.Start)...)
	dst = append(append(dst, `","end":"`...), e.end.format(r.End)...)
	dst = append(append(append(dst, `","kind":"`...), r.Kind.String()...), '"')
	if e.options.Job.IsCount(r.Index) {
		dst = strconv.AppendInt(append(dst, `,"seq":`...), r.Seq, 10)
	}
	for i, v := range r.Value {
		dst = job.AppendValue(append(dst, e.valueFields[i]...), v)
	}
	return append(dst, '}')
}

// AppendKey appends a key as a JSON string, or as an array of its parts.
func (e *Encoder) AppendKey(dst []byte, key string) []byte {
	if e.options.Keys <= 1 {
		return job.AppendString(dst, key)
	}
	return job.AppendArray(dst, job.SplitKey(key, e.options.Keys), job.AppendString)
}
