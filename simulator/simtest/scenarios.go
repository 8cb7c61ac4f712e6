package simtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/internal/spec/scenario"
)

// ScenarioConfig holds the settings of [Scenarios]. The zero value works.
type ScenarioConfig struct {
	// Update rewrites the files: it corrects each expectation that fails, and adds one to each
	// advance that has none. Connect it to a flag of your test, and review the diff.
	Update bool
	// MaxSize is the largest allowed file size in bytes. The default is 16 MiB.
	MaxSize int
	// MaxAliased is the largest number of values that expanding a file's YAML aliases may add. The
	// default is 1,000,000.
	MaxAliased int
}

// Scenarios runs each .yaml, .yml and .json file in dir and its subdirectories as a subtest, as
// `tidemark simulate` would. The test fails if there is no such file, and a subtest fails if its
// file checks nothing.
func Scenarios(t *testing.T, dir string, cfg ScenarioConfig) {
	t.Helper()
	names, err := scenarioFiles(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(name, filepath.Ext(name)), func(t *testing.T) {
			path := filepath.Join(dir, filepath.FromSlash(name))
			if cfg.Update {
				if err := update(path, cfg); err != nil {
					t.Fatalf("%s: %v", path, err)
				}
			}
			failures, err := play(t.Context(), path, cfg)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			for _, failure := range failures {
				t.Errorf("%s: %s", path, failure)
			}
		})
	}
}

func play(ctx context.Context, path string, cfg ScenarioConfig) (failures []string, err error) {
	s, err := load(path, cfg)
	if err != nil {
		return nil, err
	}
	report, err := s.Play(ctx, func(int, job.Result) {})
	if err == nil && report.Checks == 0 {
		err = errors.New("it checks nothing, since no step has an expect or an outcome; ScenarioConfig.Update writes the expectations")
	}
	return report.Failures, err
}

func scenarioFiles(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		// Editors and macOS leave hidden files beside the real ones.
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") &&
			slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", dir)
	}
	return names, nil
}

func load(path string, cfg ScenarioConfig) (*scenario.Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return scenario.Read(file, scenario.Limits{Size: cfg.MaxSize, Aliased: cfg.MaxAliased})
}

func update(path string, cfg ScenarioConfig) error {
	s, err := load(path, cfg)
	if err != nil {
		return err
	}
	text, err := s.Rewrite()
	if err != nil || text == nil {
		return err
	}
	if _, err := scenario.Read(bytes.NewReader(text), scenario.Limits{Size: cfg.MaxSize}); err != nil {
		return fmt.Errorf("the file is left as it was, because the updated version could not be read: %w", err)
	}
	return os.WriteFile(path, text, 0o666)
}
