package fn

import (
	"bytes"
	"fmt"
	"io"
)

// The limits on what an orchestrator hands over. Under kpt that includes our own
// earlier output, so they leave room for a policy with the most pools.
const (
	maxInputSize   = 64 << 20
	maxInputValues = 1_000_000
)

// ReadInput reads what an orchestrator hands over. It refuses input that would take
// too much memory to parse, before any of it is parsed.
func ReadInput(in io.Reader) ([]byte, error) {
	const advice = "run npu-render on the policy alone, as a generator or in a package of its own"
	data, err := io.ReadAll(io.LimitReader(in, maxInputSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxInputSize {
		return nil, fmt.Errorf("the input is larger than %d MiB; %s", maxInputSize>>20, advice)
	}
	// The parser spends a few hundred bytes on each value, however short.
	values := 0
	for _, start := range []string{"\n", ",", "[", "{", "- ", "? ", "\r"} {
		values += bytes.Count(data, []byte(start))
	}
	if values-bytes.Count(data, []byte("\r\n")) > maxInputValues {
		return nil, fmt.Errorf("the input has more than %d lines and values; %s", maxInputValues, advice)
	}
	return data, nil
}
