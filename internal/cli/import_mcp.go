package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/source/mcpimport"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

func importMCPCommand() *cobra.Command {
	command := newCommand("mcp FILE", "print the servers of an MCP client's JSON as a config file; needs no server", importMCP)
	command.Flags().String("agent", "mcp", "the `NAME` of the agent that gets them all")
	addFormat(command.Flags())
	return command
}

func importMCP(_ context.Context, in input) error {
	agent := catalog.AgentSpec{Meta: meta.Meta{Name: in.text("agent")}}
	if err := meta.CheckName(agent.Name); err != nil {
		return fault.Under("--agent", err)
	}
	name, data, err := readInput(in.Arg(0))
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
	text, err := configfile.Write(jsonvalue.Encode(&document), in.text("format"))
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
