package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

const maxLine = 1 << 20

func chatCommand() *cobra.Command {
	command := newCommand("chat AGENT", "chat with an agent", withClient(runChat))
	addActing(command.Flags())
	return command
}

func runChat(ctx context.Context, in input, c *client) error {
	acting, err := actingOf(in)
	if err != nil {
		return err
	}
	// Here Ctrl-C ends a turn and not the program, so each wait listens for it by itself.
	signal.Reset(syscall.SIGTERM)
	session := &chat{client: c, agent: in.Arg(0), acting: acting, lines: make(chan string)}
	go session.readLines()
	return session.run(context.WithoutCancel(ctx))
}

// chat is a conversation at the terminal. Replies go to standard output, and all else to standard error.
type chat struct {
	*client
	agent  string
	acting access.Acting
	// lines is closed at the end of the input, after inputErr is set.
	lines    chan string
	inputErr error
}

func (c *chat) readLines() {
	defer close(c.lines)
	scanner := bufio.NewScanner(os.Stdin)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		c.lines <- strings.TrimSpace(scanner.Text())
	}
	if err := scanner.Err(); err != nil {
		c.inputErr = fmt.Errorf("read a message of at most %d bytes: %w", maxLine, err)
	}
}

// ask reports false at Ctrl-C and at the end of the input.
func (c *chat) ask(ctx context.Context, prompt string) (line string, ok bool) {
	warn("%s", prompt)
	select {
	case line, ok = <-c.lines:
	case <-ctx.Done():
	}
	if !ok {
		warn("\n")
	}
	return line, ok
}

func (c *chat) run(ctx context.Context) error {
	warn("Ctrl-C cancels a turn. Ctrl-D leaves.\n")
	var outcome error
	for {
		interruptible, stop := signal.NotifyContext(ctx, os.Interrupt)
		message, ok := c.ask(interruptible, "> ")
		interrupted := interruptible.Err() != nil
		var err error
		if message != "" {
			outcome, err = nil, c.turn(interruptible, message)
		}
		stop()
		switch {
		case interrupted:
			return nil
		case !ok:
			return cmp.Or(c.inputErr, outcome)
		case refusedWith(err) == http.StatusUnprocessableEntity, isTurnFailure(err):
			warn("%s\n", err)
			outcome = exitFailed
		case err != nil:
			return err
		}
	}
}

// turn sends a message and shows the run to its end. If ctx ends first, the run is cancelled.
func (c *chat) turn(ctx context.Context, message string) error {
	// Ctrl-C must not come between starting a run and learning its id.
	brief := func() (context.Context, context.CancelFunc) {
		return context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	}
	starting, stop := brief()
	defer stop()
	run, err := post[tool.Run](starting, c.client, agentPath(c.agent)+"/runs?wait=0s", rest.RunRequest{Acting: c.acting, Message: message})
	if err != nil {
		return err
	}
	c.acting.Conversation = run.Conversation
	if run.Queued {
		warn("[Waiting for an earlier turn of this conversation]\n")
	}
	t := &turn{chat: c, path: "/runs/" + run.ID, answered: map[string]bool{}}
	if err = t.follow(ctx); ctx.Err() == nil && !t.abandoned {
		return err
	}
	t.endLine()
	cancelling, stop := brief()
	defer stop()
	if _, err := send[tool.Run](cancelling, c.client, http.MethodPost, t.path+"/cancel", nil); err != nil {
		return err
	}
	return errCancelled
}
