package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mien/internal/setting"
	"mien/sinks/flight"
	"mien/sinks/results"
	"mien/topology/spec"
)

func serveCommand() *cobra.Command {
	s := setting.Defaults[spec.Spec]()
	address := setting.Defaults[flight.Settings]().Address
	command := &cobra.Command{
		Use:   "serve DIR",
		Short: "Serve a folder's tables over Arrow Flight",
		Long: `Serve a folder's tables over Arrow Flight, until Ctrl-C. An address that is not loopback needs a token
in MIEN_TOKEN. For live rows, give a topology a flight sink.`,
		Example: "  mien serve results --address 127.0.0.1:8815",
	}
	flags := command.Flags()
	flags.StringVar(&address, "address", address, "the `HOST:PORT` to listen on")
	flags.StringVar((*string)(&s.TLS.Cert), "cert", "", "serve TLS with this certificate `file`")
	flags.StringVar((*string)(&s.TLS.Key), "key", "", "its key `file`")
	command.MarkFlagsRequiredTogether("cert", "key")
	return onResults(command, func(folder *results.Folder) error {
		address, err := s.Listening(address)
		if err != nil {
			return fmt.Errorf("--address %w", err)
		}
		at, stop, err := flight.Serve(address, s.Access(), flight.Rows{Run: folder.Run, Stored: folder.Read})
		if err != nil {
			return failed(err)
		}
		defer stop()
		newLog().Info("serving Arrow Flight", "address", at.String())
		<-command.Context().Done()
		return nil
	})
}
