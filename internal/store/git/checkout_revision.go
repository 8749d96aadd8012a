package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
)

// These ask the git program, which alone understands every revision and every kind of clone.

// ResolveRevision returns the id of the commit that a revision of the checkout around dir names.
func ResolveRevision(ctx context.Context, dir, revision string) (string, error) {
	resolved, err := Run(ctx, dir, "", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("cannot find the revision %q: %w", revision, err)
	}
	return strings.TrimSpace(string(resolved)), nil
}

// FilesAt returns the files of a commit that are at or below a path. All paths are relative to dir.
func FilesAt(ctx context.Context, dir, commit, path string) ([]SourceFile, error) {
	listing, err := Run(ctx, dir, "", "ls-tree", "-r", "-z", commit, "--", path)
	if err != nil {
		return nil, err
	}
	var files []SourceFile
	var blobs strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		header, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(header); len(fields) == 3 && fields[1] == "blob" {
			files = append(files, SourceFile{Path: name, Link: fields[0] == "120000"})
			blobs.WriteString(fields[2] + "\n")
		}
	}
	contents, err := Run(ctx, dir, blobs.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(bytes.NewReader(contents))
	for i := range files {
		files[i].Data, err = readBatchAnswer(reader)
		if err != nil {
			return nil, fmt.Errorf("git cannot read %s: %w", files[i].Path, err)
		}
	}
	return files, nil
}

// readBatchAnswer reads one object from `git cat-file --batch=%(objectsize)`.
func readBatchAnswer(reader *bufio.Reader) ([]byte, error) {
	header, err := reader.ReadString('\n')
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(strings.TrimSpace(header), 10, 31)
	if err != nil {
		return nil, fmt.Errorf("it answers %q", strings.TrimSpace(header))
	}
	withNewline := make([]byte, size+1)
	_, err = io.ReadFull(reader, withNewline)
	return withNewline[:size], err
}

// Run runs the git program in dir, and returns what it prints.
func Run(ctx context.Context, dir, stdin string, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return output, nil
}
