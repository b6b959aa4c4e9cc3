package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const readyMark = "is ready at "

// process is a server that is being measured, or the upstream.
type process struct {
	cmd *exec.Cmd
	url string
	// startUp is how long it took to be ready.
	startUp time.Duration
}

// start returns once the program has printed where it listens.
func start(ctx context.Context, env []string, name string, args ...string) (*process, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	// The user's own settings must not point the benchmark at a real database.
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TOOLCRIB_") })
	cmd.Env, cmd.Stderr = slices.Concat(inherited, env), os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), readyMark); ok {
			return &process{cmd, url, time.Since(began)}, nil
		}
	}
	return nil, fmt.Errorf("%s ended before it was ready: %w", name, cmd.Wait())
}

func (p *process) stop() {
	if p == nil {
		return
	}
	_ = p.cmd.Cancel()
	defer time.AfterFunc(p.cmd.WaitDelay, func() { _ = p.cmd.Process.Kill() }).Stop()
	_ = p.cmd.Wait()
}

// cpu is the user and system time of all of the process's threads so far. It is 0 without Linux's /proc.
func (p *process) cpu() (total time.Duration) {
	const tick, utime, stime = 10 * time.Millisecond, 11, 12
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		return 0
	}
	// The fields are counted from after the program's name, which can hold spaces.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for _, field := range []int{utime, stime} {
		ticks, _ := strconv.Atoi(fields[field])
		total += time.Duration(ticks) * tick
	}
	return total
}

// peakMemory is the most bytes that the process has had resident. It is 0 without Linux's /proc.
func (p *process) peakMemory() int { return p.figure("status", "VmHWM:") << 10 }

// written is the bytes that the process has written, to files and sockets.
func (p *process) written() int { return p.figure("io", "wchar:") }

func (p *process) figure(file, name string) (value int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	_, rest, _ := strings.Cut(string(text), name)
	_, _ = fmt.Sscan(rest, &value)
	return value
}
