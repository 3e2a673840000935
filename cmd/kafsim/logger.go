package main

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/buffer"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/config"
)

// newLogger writes one line for each entry: time, level, sentence.
func newLogger(w io.Writer, level zapcore.Level, opts ...zap.Option) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "level", MessageKey: "message", ConsoleSeparator: " ",
		EncodeTime: zapcore.TimeEncoderOfLayout("15:04:05.000"), EncodeLevel: zapcore.CapitalLevelEncoder,
		EncodeDuration: zapcore.StringDurationEncoder,
	})
	return config.LimitRepeats(zap.New(zapcore.NewCore(escapingEncoder{encoder}, zapcore.Lock(zapcore.AddSync(w)), level), opts...))
}

// escapingEncoder keeps a name that a client chose from forging a line or driving the terminal.
type escapingEncoder struct{ zapcore.Encoder }

func (e escapingEncoder) Clone() zapcore.Encoder { return escapingEncoder{e.Encoder.Clone()} }

func (e escapingEncoder) EncodeEntry(entry zapcore.Entry, fields []zapcore.Field) (*buffer.Buffer, error) {
	line, err := e.Encoder.EncodeEntry(entry, fields)
	if err != nil {
		return nil, err
	}
	line.TrimNewline()
	text := escape(line.String())
	line.Reset()
	line.AppendString(text + "\n")
	return line, nil
}
