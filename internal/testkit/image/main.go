// Command image builds Hookledger's container image, with no daemon and no registry.
// The same source, Go release and CA roots give the same bytes.
// dist/image is the same image as an OCI layout, which skopeo can push to a registry.
package main

import (
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const module = "github.com/hookledger/hookledger"

type settings struct {
	version, arch, roots, out string
	compression               int
	// goEnv and linkerFlags say how the program comes to be static.
	goEnv       []string
	linkerFlags string
}

func main() {
	s := settings{goEnv: []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath"}, compression: gzip.DefaultCompression}
	flag.StringVar(&s.version, "version", "dev", "the version that the program and the image's label state")
	flag.StringVar(&s.arch, "arch", runtime.GOARCH, "amd64 or arm64")
	flag.StringVar(&s.roots, "roots", systemRoots(), "a PEM file of the certificate authorities that the image trusts")
	flag.StringVar(&s.out, "out", "dist", "the folder to write to")
	flag.Parse()
	if err := run(context.Background(), s); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func systemRoots() string {
	if runtime.GOOS == "darwin" {
		return "/etc/ssl/cert.pem"
	}
	return "/" + rootsPath
}

func run(ctx context.Context, s settings) error {
	if s.arch != "amd64" && s.arch != "arm64" {
		return errors.New("-arch must be amd64 or arm64")
	}
	system, err := systemFiles(ctx, s.roots)
	if err != nil {
		return err
	}
	program, err := compile(ctx, s)
	if err != nil {
		return err
	}
	image, err := assemble(s, system, []file{{programPath, 0o755, program}})
	if err != nil {
		return err
	}
	folder, archive := filepath.Join(s.out, "image"), filepath.Join(s.out, "hookledger-image.tar")
	digest, err := write(image, folder, archive)
	if err == nil {
		fmt.Printf("%s:%s for linux/%s, %s\n  %s\n  %s\n", imageName, imageTag, s.arch, digest, archive, folder)
	}
	return err
}

// compile makes a static program without the embedded database, whose data would end with the container.
func compile(ctx context.Context, s settings) ([]byte, error) {
	dir, err := os.MkdirTemp("", "hookledger-image-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "hookledger")
	linker := fmt.Sprintf("-s -w -X %s/internal/cli.version=%s -X %[1]s/internal/platform/embedded.leftOut=true %[3]s", module, s.version, s.linkerFlags)
	env := append([]string{"GOOS=linux", "GOARCH=" + s.arch}, s.goEnv...)
	if _, err := goTool(ctx, env, "build", "-o", program, "-buildvcs=false", "-ldflags", linker, module); err != nil {
		return nil, err
	}
	return os.ReadFile(program)
}

func goTool(ctx context.Context, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}
