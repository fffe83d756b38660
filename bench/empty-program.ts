// What any Pulumi program costs before it declares anything.
import "@pulumi/pulumi";
