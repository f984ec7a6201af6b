package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
)

// logFlags are for the commands that keep running.
type logFlags struct {
	LogLevel  string `env:"BERTH_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error (default info; warn under serve --demo)."`
	LogFormat string `env:"BERTH_LOG_FORMAT" placeholder:"FORMAT" help:"console or json (default: console on a terminal)."`
}

func (f *logFlags) logger(usual zerolog.Level) (zerolog.Logger, error) {
	level, ok := map[string]zerolog.Level{
		"": usual, "debug": zerolog.DebugLevel, "info": zerolog.InfoLevel, "warn": zerolog.WarnLevel, "error": zerolog.ErrorLevel,
	}[strings.ToLower(f.LogLevel)]
	if !ok {
		return zerolog.Logger{}, fmt.Errorf("--log-level must be debug, info, warn or error, not %q", f.LogLevel)
	}
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	log := zerolog.New(os.Stderr)
	terminal := isTerminal(os.Stderr)
	switch format := strings.ToLower(f.LogFormat); {
	case format == "console", format == "" && terminal:
		log = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly, NoColor: !terminal})
	case format != "" && format != "json":
		return log, fmt.Errorf("--log-format must be console or json, not %q", f.LogFormat)
	}
	return log.Level(level).With().Timestamp().Logger(), nil
}
