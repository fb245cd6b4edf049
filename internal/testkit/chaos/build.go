package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/hookledger/hookledger"

// The mutant answers "accepted" at once, and commits behind the sender's back.
const (
	mutantFile  = "committer.go"
	mutantFind  = "func (c *committer) submit("
	mutantPatch = `func (c *committer) submit(ctx context.Context, arrivals []*arrival) ([]rules.Result, error) {
	if arrivals[0].Order != nil {
		return c.submitAndWait(ctx, arrivals)
	}
	results := make([]rules.Result, len(arrivals))
	for i, a := range arrivals {
		results[i].Delivery = a.Delivery
		results[i].Outcome = "accepted"
	}
	go c.submitAndWait(context.Background(), arrivals)
	return results, nil
}

func (c *committer) submitAndWait(`
)

// build compiles the program into dir, as it is released, and returns its path.
func build(ctx context.Context, dir string, mutant bool) (string, error) {
	program := filepath.Join(dir, "hookledger")
	args := []string{"build", "-o", program}
	if mutant {
		overlay, err := writeOverlay(ctx, dir)
		if err != nil {
			return "", err
		}
		args = append(args, "-overlay", overlay)
	}
	if output, err := exec.CommandContext(ctx, "go", append(args, module)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the program: %w\n%s", err, output)
	}
	return program, nil
}

// writeOverlay patches a copy of intake for the compiler, so the program itself needs no switch that breaks it.
func writeOverlay(ctx context.Context, dir string) (string, error) {
	intake, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", module+"/internal/intake").Output()
	if err != nil {
		return "", fmt.Errorf("finding intake's source, which needs a checkout: %w", err)
	}
	original, patched := filepath.Join(strings.TrimSpace(string(intake)), mutantFile), filepath.Join(dir, mutantFile)
	code, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if strings.Count(string(code), mutantFind) != 1 {
		return "", fmt.Errorf("the mutant's patch no longer applies: %s needs one %q", original, mutantFind)
	}
	if err := os.WriteFile(patched, []byte(strings.Replace(string(code), mutantFind, mutantPatch, 1)), 0o600); err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {original: patched}})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}
