package core

import (
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/sasl"
	"github.com/kafsim/kafsim/wire"
)

// describeUserCredentials serves DescribeUserScramCredentials v0 (KIP-554), by the rules of ScramImage.
func (c *Core) describeUserCredentials(call *Call, req *kmsg.DescribeUserSCRAMCredentialsRequest) {
	err := c.authorizeCluster(call, kmsg.ACLOperationDescribe)
	resp := &kmsg.DescribeUserSCRAMCredentialsResponse{ErrorCode: err.Code(), ErrorMessage: reasonOrEmpty(err)}
	var names []string
	for _, user := range req.Users {
		names = append(names, user.Name)
		if err != nil {
			resp.Results = append(resp.Results, kmsg.DescribeUserSCRAMCredentialsResponseResult{ErrorCode: err.Code(), ErrorMessage: err.Message()})
		}
	}
	if err == nil {
		resp.Results = c.users.Describe(names)
	}
	call.reply(resp)
}

// alterUserCredentials serves AlterUserScramCredentials v0 (KIP-554), by the rules of ScramControlManager.
func (c *Core) alterUserCredentials(call *Call, req *kmsg.AlterUserSCRAMCredentialsRequest) {
	results := map[string]*wire.Error{}
	denied := c.authorizeCluster(call, kmsg.ACLOperationAlter)
	if denied == nil {
		denied = c.keep("SCRAM credentials", sasl.Growth(req))
	}
	if denied == nil {
		results = c.users.Alter(req)
	} else {
		for _, d := range req.Deletions {
			results[d.Name] = denied
		}
		for _, u := range req.Upsertions {
			results[u.Name] = denied
		}
	}
	resp := kmsg.NewPtrAlterUserSCRAMCredentialsResponse()
	for _, user := range slices.Sorted(maps.Keys(results)) {
		err := results[user]
		resp.Results = append(resp.Results, kmsg.AlterUserSCRAMCredentialsResponseResult{User: user, ErrorCode: err.Code(), ErrorMessage: err.Message()})
		if err == nil {
			c.securityChanged(call, "credentials-changed", fmt.Sprintf("the SCRAM credentials of user %q change", user))
		}
	}
	call.reply(resp)
}

// mayManageACLs checks what each of the three ACL requests needs.
func (c *Core) mayManageACLs(call *Call, op kmsg.ACLOperation) *wire.Error {
	if c.acls == nil {
		return wire.Errorf(kerr.SecurityDisabled, "ACLs are off: start kafsim with --acls")
	}
	return c.authorizeCluster(call, op)
}

// describeACLs serves DescribeAcls v1 to v3 (KIP-140, KIP-290), by the rules of AclApis. A filter with an unknown
// value closes the connection, because DescribeAclsRequest throws while it is parsed.
func (c *Core) describeACLs(call *Call, req *kmsg.DescribeACLsRequest) {
	filter := acl.Filter{
		Type: req.ResourceType, Name: req.ResourceName, Match: req.ResourcePatternType,
		Principal: req.Principal, Host: req.Host, Operation: req.Operation, Permission: req.PermissionType,
	}
	if filter.Malformed() {
		call.finish(Outcome{Close: true})
		return
	}
	err := c.mayManageACLs(call, kmsg.ACLOperationDescribe)
	resp := &kmsg.DescribeACLsResponse{ErrorCode: err.Code(), ErrorMessage: reasonOrEmpty(err)}
	if err == nil {
		resp.Resources = groupByResource(c.acls.Find(filter))
	}
	call.reply(resp)
}

func groupByResource(sorted []acl.Binding) []kmsg.DescribeACLsResponseResource {
	var resources []kmsg.DescribeACLsResponseResource
	for i, b := range sorted {
		if i == 0 || sorted[i-1].Pattern != b.Pattern {
			resources = append(resources, kmsg.DescribeACLsResponseResource{ResourceType: b.Type, ResourceName: b.Name, ResourcePatternType: b.Match})
		}
		last := &resources[len(resources)-1]
		last.ACLs = append(last.ACLs, kmsg.DescribeACLsResponseResourceACL{Principal: b.Principal, Host: b.Host, Operation: b.Operation, PermissionType: b.Permission})
	}
	return resources
}

// createACLs serves CreateAcls v1 to v3 (KIP-140, KIP-290), by the rules of AclApis and AclControlManager.
func (c *Core) createACLs(call *Call, req *kmsg.CreateACLsRequest) {
	refused := c.mayManageACLs(call, kmsg.ACLOperationAlter)
	bindings := make([]acl.Binding, len(req.Creations))
	for i, r := range req.Creations {
		bindings[i] = acl.Binding{
			Pattern: acl.Pattern{Resource: acl.Resource{Type: r.ResourceType, Name: r.ResourceName}, Match: r.ResourcePatternType},
			Client:  acl.Client{Principal: r.Principal, Host: r.Host}, Operation: r.Operation, Permission: r.PermissionType,
		}
		if bindings[i].Filter().Malformed() {
			call.finish(Outcome{Close: true})
			return
		}
		if refused == nil && !bindings[i].Concrete() {
			refused = wire.Errorf(kerr.UnknownServerError, "only a filter may use ANY or MATCH")
		}
	}
	resp := kmsg.NewPtrCreateACLsResponse()
	for _, b := range bindings {
		err := refused
		if err == nil {
			err = c.keep("an ACL", b.Bytes())
		}
		if err == nil {
			err = c.acls.Create(b)
		}
		if err == nil {
			c.securityChanged(call, "acl-created", "new ACL: "+b.String())
		}
		resp.Results = append(resp.Results, kmsg.CreateACLsResponseResult{ErrorCode: err.Code(), ErrorMessage: reasonOrEmpty(err)})
	}
	call.reply(resp)
}

// deleteACLs serves DeleteAcls v1 to v3 (KIP-140, KIP-290), by the rules of AclApis and AclControlManager.
func (c *Core) deleteACLs(call *Call, req *kmsg.DeleteACLsRequest) {
	filters := make([]acl.Filter, len(req.Filters))
	for i, f := range req.Filters {
		filters[i] = acl.Filter{
			Type: f.ResourceType, Name: f.ResourceName, Match: f.ResourcePatternType,
			Principal: f.Principal, Host: f.Host, Operation: f.Operation, Permission: f.PermissionType,
		}
	}
	if slices.ContainsFunc(filters, acl.Filter.Malformed) {
		call.finish(Outcome{Close: true})
		return
	}
	refused := c.mayManageACLs(call, kmsg.ACLOperationAlter)
	deletions := slices.Repeat([]acl.Deletion{{Err: refused}}, len(filters))
	if refused == nil {
		deletions = c.acls.Delete(filters)
	}
	resp := kmsg.NewPtrDeleteACLsResponse()
	for _, d := range deletions {
		result := kmsg.DeleteACLsResponseResult{ErrorCode: d.Err.Code(), ErrorMessage: d.Err.Message()}
		for _, b := range d.Bindings {
			c.securityChanged(call, "acl-deleted", "deleted ACL: "+b.String())
			result.MatchingACLs = append(result.MatchingACLs, kmsg.DeleteACLsResponseResultMatchingACL{
				ResourceType: b.Type, ResourceName: b.Name, ResourcePatternType: b.Match,
				Principal: b.Principal, Host: b.Host, Operation: b.Operation, PermissionType: b.Permission,
			})
		}
		resp.Results = append(resp.Results, result)
	}
	call.reply(resp)
}

func (c *Core) securityChanged(call *Call, kind, message string) {
	c.emit(journal.Event{Kind: kind, Cause: "requested", Client: call.header.ClientID, Message: message})
}

// reasonOrEmpty is for the replies in which Kafka leaves "" as the message of a success.
func reasonOrEmpty(err *wire.Error) *string {
	if err == nil {
		return new("")
	}
	return err.Message()
}
