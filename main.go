// Toolcrib is a self-hosted tool platform for AI agents.
package main

import (
	"os"

	"github.com/toolcrib/toolcrib/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args)) }
