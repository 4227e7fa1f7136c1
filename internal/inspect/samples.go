package inspect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/infer"
	"github.com/seqdav/seqdav/internal/grep"
)

// sampleBytes is shared among the logs, of which only the first mostSampled are read.
const sampleBytes, mostSampled = 2 << 20, 16

// A head keeps the start of what is written.
type head struct {
	infer.Sample
	limit int
}

var errEnough = errors.New("the sample is complete")

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.limit-len(h.Text))
	if h.Text, h.IsCut = append(h.Text, p[:n]...), n < len(p); h.IsCut {
		return n, errEnough
	}
	return n, nil
}

// Samples takes locations as WithTexts does, or folders of logs. It returns one for each log, though only some have Text.
func Samples(ctx context.Context, locations []string) (samples []infer.Sample, _ error) {
	locations = slices.Clone(locations)
	for i, location := range locations {
		if info, err := os.Stat(location); err == nil && info.IsDir() {
			locations[i] = filepath.Join(location, "*")
		}
	}
	err := WithTexts(ctx, locations, func(texts []grep.Text, _ bool) error {
		for i, text := range texts {
			h := &head{infer.Sample{Name: text.Name}, sampleBytes / min(len(texts), mostSampled)}
			if i < mostSampled {
				if err := text.Write(ctx, h); err != nil && !h.IsCut {
					return err
				}
			}
			samples = append(samples, h.Sample)
		}
		return nil
	})
	return samples, err
}

// Place returns a share's root, which may be given, and the pattern of some logs in it. If they lie outside it, they are yet to be uploaded.
func Place(root string, samples []infer.Sample) (_, files string, err error) {
	names := make([]string, len(samples))
	for i, sample := range samples {
		if names[i], err = absolute(sample.Name); err != nil {
			return "", "", err
		}
	}
	if root == "" {
		root = commonFolder(names)
		if isWebURL(root) || root == "" {
			return "", "", fmt.Errorf("%s is in no folder that can be served: name one with --root", samples[0].Name)
		}
	}
	if root, err = absolute(root); err != nil {
		return "", "", err
	}
	for i, name := range names {
		var isInside bool
		if names[i], isInside = strings.CutPrefix(name, strings.TrimSuffix(root, "/")+"/"); !isInside {
			return root, "logs/**", nil
		}
	}
	return root, infer.Pattern(names), nil
}

func absolute(location string) (string, error) {
	if strings.Contains(location, "://") {
		return location, nil
	}
	location, err := filepath.Abs(location)
	return filepath.ToSlash(location), err
}

func commonFolder(names []string) string {
	first, last, common := slices.Min(names), slices.Max(names), 0
	for common < min(len(first), len(last)) && first[common] == last[common] {
		common++
	}
	return first[:max(strings.LastIndexByte(first[:common], '/'), 0)]
}
