package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/registry"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/config"
)

func schemaRegisterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "register SUBJECT [FILE]", Short: "Register the schema in a file or on standard input",
		Long: `Register the schema in a file or on standard input as a subject's next version, or
find the version that has it already. A schema that the subject's compatibility
level forbids is refused with the reasons.`,
		Example: examples(
			"kafsim schema register orders-value order.avsc",
			"kafsim schema register orders-value order.avsc --dry-run",
			"kafsim schema register payments-value payment.proto --reference money.proto=money",
		),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return completeSubject(cmd, args, prefix)
		},
	}
	var spec config.SchemaSpec
	flags := cmd.Flags()
	flags.StringVar(&spec.Type, "type", "", "the schema's `TYPE`: avro, protobuf or json (default: by the file's name, or else its text)")
	references := flags.StringArray("reference", nil, "a schema that it uses, as `NAME=SUBJECT[@VERSION]`, where NAME is an Avro full name, an import path or a $ref; repeatable")
	flags.StringVar(&spec.Compatibility, "compatibility", "", "first set the subject's compatibility `LEVEL`, such as FULL or NONE")
	flags.BoolVar(&spec.Normalize, "normalize", false, "store the schema in its normal form")
	dryRun := flags.Bool("dry-run", false, "only check that the schema is valid and compatible")
	completeChoices(cmd, "type", "avro", "protobuf", "json")
	completeChoices(cmd, "compatibility", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE", "NONE")
	return remote(cmd, func(s *session, args []string) error {
		if *dryRun && spec.Compatibility != "" {
			return errors.New("--dry-run changes nothing, so it cannot go with --compatibility")
		}
		if args[0] == "" {
			return errors.New("the subject cannot be empty")
		}
		spec, err := readSchema(s, spec, args, *references)
		if err != nil {
			return err
		}
		if *dryRun {
			err = checkSchema(s, spec)
		} else {
			err = registerSchema(s, spec)
		}
		if errorCode(err) != 0 {
			return fmt.Errorf("%s cannot take %s as %s: %s", spec.Subject, spec.File, spec.Type, registry.Reason(err.Error()))
		}
		return err
	})
}

// readSchema completes a spec from the arguments, and gives each reference a version.
func readSchema(s *session, spec config.SchemaSpec, args, references []string) (config.SchemaSpec, error) {
	spec.Subject, spec.File = args[0], "stdin"
	for _, text := range references {
		r, err := config.ParseSchemaReference(text)
		if err != nil {
			return spec, err
		}
		var found schemaVersion
		target := inContextOf(spec.Subject, r.Subject)
		if err := s.Call(s.ctx, "GET", client.Path("/subjects/%s/versions/%s", target, fmt.Sprint(cmp.Or(r.Version, -1))), nil, &found); err != nil {
			return spec, fmt.Errorf("--reference %s: %w", text, explainMissing(s, target, err))
		}
		r.Version = found.Version
		spec.References = append(spec.References, r)
	}
	if len(args) == 1 || args[1] == "-" {
		return spec.Read(s.in)
	}
	spec.File = args[1]
	return spec.Load()
}

// inContextOf returns the subject that a reference means. One without a context has that of the schema that refers to it.
func inContextOf(referrer, subject string) string {
	rest, qualified := strings.CutPrefix(referrer, ":.")
	if !qualified || strings.HasPrefix(subject, ":.") {
		return subject
	}
	context, _, _ := strings.Cut(rest, ":")
	return ":." + context + ":" + subject
}

func postSchema(s *session, route string, spec config.SchemaSpec, answer any) error {
	path := client.Path(route, spec.Subject)
	if spec.Normalize { // false would override the subject's own setting
		path += "normalize=true"
	}
	return s.Call(s.ctx, "POST", path, schemaVersion{Type: spec.Type, References: spec.References, Schema: spec.Text}, answer)
}

func registerSchema(s *session, spec config.SchemaSpec) error {
	if spec.Compatibility != "" {
		level := map[string]string{"compatibility": strings.ToUpper(spec.Compatibility)}
		if err := s.Call(s.ctx, "PUT", client.Path("/config/%s", spec.Subject), level, &struct{}{}); err != nil {
			return fmt.Errorf("--compatibility: %v", err)
		}
	}
	v := schemaVersion{Subject: spec.Subject}
	if err := postSchema(s, "/subjects/%s/versions?", spec, &v); err != nil {
		return err
	}
	if s.json {
		return printJSON(s.out, v, "  ")
	}
	return printSchemas(s, v)
}

func checkSchema(s *session, spec config.SchemaSpec) error {
	var verdict struct {
		Compatible bool     `json:"is_compatible"`
		Messages   []string `json:"messages,omitempty"`
	}
	if err := postSchema(s, "/compatibility/subjects/%s/versions?verbose=true&", spec, &verdict); err != nil {
		return err
	}
	const incompatible, invalid = 40901, 42201
	if len(verdict.Messages) == 1 && strings.HasPrefix(verdict.Messages[0], "Invalid schema") { // verbose makes a verdict of this error
		return client.RegistryRefusal{Code: invalid, Message: verdict.Messages[0]}
	}
	if !verdict.Compatible {
		return client.RegistryRefusal{Code: incompatible, Message: "incompatible, details: [" + strings.Join(verdict.Messages, ", ") + "]"}
	}
	if s.json {
		return printJSON(s.out, verdict, "  ")
	}
	p := newPage(s.out)
	p.line("%s would take %s", spec.Subject, spec.File)
	return p.flush()
}
