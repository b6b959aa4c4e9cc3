package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/source/mcpimport"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

func importMCPCommand() *cli.Command {
	return &cli.Command{
		Name: "mcp", Usage: "print the servers of an MCP client's JSON as a config file; needs no server", ArgsUsage: "FILE", Action: importMCP,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "agent", Value: "mcp", Usage: "the `NAME` of the agent that gets them all"},
			&cli.StringFlag{Name: "format", Value: "yaml", Usage: "the `FORMAT`: yaml or json"},
		},
	}
}

func importMCP(_ context.Context, command *cli.Command) error {
	agent := catalog.AgentSpec{Meta: meta.Meta{Name: command.String("agent")}}
	if err := meta.CheckName(agent.Name); err != nil {
		return fault.Under("--agent", err)
	}
	name, data, err := readInput(command.Args().First())
	if err != nil {
		return err
	}
	imported, err := mcpimport.Read(data)
	if err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	for _, note := range imported.Notes {
		warn("%s\n", note)
	}
	if len(imported.Servers) == 0 {
		return exitFailed
	}
	for _, server := range imported.Servers {
		agent.Tools = append(agent.Tools, catalog.AttachmentSpec{MCPServer: server.Name})
	}
	document := catalog.Document{Version: 1, MCPServers: imported.Servers, Agents: []catalog.AgentSpec{agent}}
	text, err := configfile.Write(jsonvalue.Encode(&document), command.String("format"))
	if err != nil {
		return err
	}
	for _, variable := range imported.Variables {
		if variable.InFile() {
			warn("Set %s to the credential that the file has there for %s.\n", variable.Name, variable.Server)
		} else {
			warn("Set %s, for %s. %s\n", variable.Name, variable.Server, oneLine(variable.Hint))
		}
	}
	_, err = os.Stdout.WriteString(visible(string(secretMarker.ReplaceAll(text, []byte("$${$1}")))))
	return err
}
