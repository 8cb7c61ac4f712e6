package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/demo"
)

type demoCmd struct{}

func (*demoCmd) Help() string {
	return `Example:

  tidemark demo`
}

func (*demoCmd) Run(ctx context.Context, con *console) error {
	// The stream is the one that the screen's last lines generate.
	var flags generateCmd
	if _, err := kong.Must(&flags).Parse(strings.Fields(demo.StreamFlags)); err != nil {
		return err
	}
	stream, err := flags.config()
	if err != nil {
		return err
	}
	screen, err := demo.Tell(ctx, stream, con.color)
	if err != nil {
		return interrupted(err)
	}
	_, err = fmt.Fprintln(con.stdout, screen)
	return err
}
