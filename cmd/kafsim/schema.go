package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/config"
)

// schemaVersion is a schema as the registry's routes give and take it.
type schemaVersion struct {
	Subject    string                   `json:"subject,omitempty"`
	Version    int                      `json:"version,omitempty"`
	ID         int                      `json:"id,omitempty"`
	GUID       string                   `json:"guid,omitempty"`
	Type       string                   `json:"schemaType,omitempty"`
	References []config.SchemaReference `json:"references,omitempty"`
	Metadata   json.RawMessage          `json:"metadata,omitempty"`
	Schema     string                   `json:"schema"`
	Deleted    bool                     `json:"deleted,omitempty"`
}

// The registry's error codes that the commands act on.
const (
	noSuchSubject      = 40401
	noSuchVersion      = 40402
	subjectSoftDeleted = 40404
	versionSoftDeleted = 40406
)

func errorCode(err error) int {
	refused, _ := errors.AsType[client.RegistryRefusal](err)
	return refused.Code
}

func schemaCommand() *cobra.Command {
	return parent("schema", "List, read, register and delete the schema registry's schemas",
		schemaListCommand(), schemaGetCommand(), schemaRegisterCommand(), schemaDeleteCommand())
}

func schemaListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [SUBJECT]", Short: "List every subject's versions, or one subject's",
		Example:           examples("kafsim schema list", "kafsim schema list orders-value --deleted"),
		ValidArgsFunction: completeSubject,
	}
	deleted := cmd.Flags().Bool("deleted", false, "list soft-deleted versions too")
	return remote(cmd, func(s *session, args []string) error {
		all, err := listSchemas(s, args, *deleted)
		if err != nil {
			return err
		}
		if s.json {
			return printJSON(s.out, map[string][]schemaVersion{"schemas": all}, "  ")
		}
		return printSchemas(s, all...)
	})
}

// listSchemas returns the versions of the one subject in args, or of all.
func listSchemas(s *session, args []string, deleted bool) ([]schemaVersion, error) {
	const pageSize, everyContext = 1000, ":*:"
	query := url.Values{"subjectPrefix": {cmp.Or(strings.Join(args, ""), everyContext)}, "deleted": {fmt.Sprint(deleted)}, "limit": {fmt.Sprint(pageSize)}}
	all := []schemaVersion{}
	for more := true; more; {
		var page []schemaVersion
		query.Set("offset", fmt.Sprint(len(all)))
		if err := s.Call(s.ctx, "GET", "/schemas?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		all, more = append(all, page...), len(page) == pageSize
	}
	if len(args) == 0 {
		return all, nil
	}
	all = slices.DeleteFunc(all, func(v schemaVersion) bool { return v.Subject != args[0] })
	if len(all) == 0 {
		return nil, missingSubject(s, args[0])
	}
	return all, nil
}

func printSchemas(s *session, versions ...schemaVersion) error {
	p := newPage(s.out)
	p.row("SUBJECT", "VERSION", "ID", "TYPE", "REFERENCES")
	for _, v := range versions {
		version := fmt.Sprint(v.Version)
		if v.Deleted {
			version += " (deleted)"
		}
		p.row(v.Subject, version, v.ID, cmp.Or(v.Type, "AVRO"), describeReferences(v.References))
	}
	return p.flush()
}

// describeReferences writes them as --reference takes them.
func describeReferences(references []config.SchemaReference) string {
	var texts []string
	for _, r := range references {
		texts = append(texts, fmt.Sprintf("%s=%s@%d", r.Name, r.Subject, r.Version))
	}
	return strings.Join(texts, " ")
}

func listSubjects(s *session) (subjects []string) {
	_ = s.Call(s.ctx, "GET", "/subjects", nil, &subjects) // only for advice
	return subjects
}

func missingSubject(s *session, subject string) error {
	if subjects := listSubjects(s); len(subjects) > 0 {
		return fmt.Errorf("there is no subject %q; the nearest is %s", subject, config.Nearest(subject, subjects))
	}
	return fmt.Errorf("there is no subject %q, nor any other: see kafsim schema register --help", subject)
}

// explainMissing names the choices for a subject or a version that is not there, and returns other errors as they are.
func explainMissing(s *session, subject string, err error) error {
	var versions []int
	switch code := errorCode(err); {
	case code == noSuchSubject:
		return missingSubject(s, subject)
	case code == noSuchVersion && s.Call(s.ctx, "GET", client.Path("/subjects/%s/versions", subject), nil, &versions) == nil:
		return fmt.Errorf("subject %q has no such version; it has %s", subject, commas(versions))
	}
	return err
}

func completeSubject(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	s, err := newSession(cmd)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(listSubjects(s), func(subject string) bool { return escape(subject) != subject }), cobra.ShellCompDirectiveNoFileComp
}

func schemaGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get [SUBJECT]", Short: "Print a schema",
		Long: `Print a subject's schema, or the one with an id, as a file would hold it. Its version,
id, type and references go to standard error.`,
		Example:           examples("kafsim schema get orders-value", "kafsim schema get orders-value --version 1 > order.avsc", "kafsim schema get --id 1 --json"),
		ValidArgsFunction: completeSubject,
	}
	version := cmd.Flags().String("version", "latest", "the subject's `VERSION`")
	var id *int
	cmd.Flags().Var(optional(&id), "id", "the schema's id, in place of a subject")
	return remote(cmd, func(s *session, args []string) error {
		var v schemaVersion
		var err error
		switch {
		case (id == nil) == (len(args) == 0), id != nil && cmd.Flags().Changed("version"):
			return errors.New("give a subject, with or without --version, or else --id")
		case id != nil:
			v.ID = *id
			err = s.Call(s.ctx, "GET", fmt.Sprint("/schemas/ids/", *id), nil, &v)
		default:
			err = explainMissing(s, args[0], s.Call(s.ctx, "GET", client.Path("/subjects/%s/versions/%s", args[0], *version), nil, &v))
		}
		if err != nil {
			return err
		}
		if s.json {
			return printJSON(s.out, v, "  ")
		}
		return printSchema(s, v)
	})
}

func printSchema(s *session, v schemaVersion) error {
	about := fmt.Sprintf("id %d, %s", v.ID, cmp.Or(v.Type, "AVRO"))
	if v.Subject != "" {
		about = fmt.Sprintf("%s version %d, %s", v.Subject, v.Version, about)
	}
	if len(v.References) > 0 {
		about += ", with the references " + describeReferences(v.References)
	}
	notify(s.errOut, "%s", about)
	if json.Valid([]byte(v.Schema)) {
		return printJSON(s.out, json.RawMessage(v.Schema), "  ")
	}
	var out bytes.Buffer
	for line := range strings.Lines(v.Schema) {
		fmt.Fprintln(&out, escape(strings.TrimSuffix(line, "\n")))
	}
	if out.String() != v.Schema { // Protobuf's text has no escape for most of them
		notify(s.errOut, "its control characters are escaped, which makes it another schema; --json gives it exactly")
	}
	_, err := out.WriteTo(s.out)
	return err
}

func schemaDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete SUBJECT", Short: "Delete a subject, or one of its versions",
		Long: `Delete a subject, or one of its versions. A soft-deleted schema is hidden, and
records that name its id can still be read. With --permanent they cannot.`,
		Example:           examples("kafsim schema delete orders-value --version 1", "kafsim schema delete orders-value --permanent"),
		ValidArgsFunction: completeSubject,
	}
	version := cmd.Flags().String("version", "", "only this `VERSION`: a number, or latest")
	permanent := cmd.Flags().Bool("permanent", false, "delete for good, whether or not it is soft-deleted already")
	return remote(cmd, func(s *session, args []string) error {
		deleted := struct {
			Subject   string `json:"subject"`
			Versions  []int  `json:"versions"`
			Permanent bool   `json:"permanent"`
		}{Subject: args[0], Permanent: *permanent}
		remove := func(query string) error {
			if !cmd.Flags().Changed("version") {
				return s.Call(s.ctx, "DELETE", client.Path("/subjects/%s", args[0])+query, nil, &deleted.Versions)
			}
			deleted.Versions = []int{0}
			err := s.Call(s.ctx, "DELETE", client.Path("/subjects/%s/versions/%s", args[0], *version)+query, nil, &deleted.Versions[0])
			if err == nil {
				*version = fmt.Sprint(deleted.Versions[0]) // latest would now be another
			}
			return err
		}
		if args[0] == "" || cmd.Flags().Changed("version") && *version == "" {
			return errors.New("the subject and the version cannot be empty")
		}
		err := remove("")
		code := errorCode(err)
		if already := code == subjectSoftDeleted || code == versionSoftDeleted; *permanent && (err == nil || already) {
			err = remove("?permanent=true")
		} else if already {
			return errors.New("that is soft-deleted already; --permanent deletes it for good")
		}
		if err != nil {
			return explainMissing(s, args[0], err)
		}
		if s.json {
			return printJSON(s.out, deleted, "  ")
		}
		p := newPage(s.out)
		p.line("%s of %s %s: %s", plural(len(deleted.Versions), "version"), args[0], map[bool]string{false: "soft-deleted", true: "deleted for good"}[*permanent], commas(deleted.Versions))
		return p.flush()
	})
}
