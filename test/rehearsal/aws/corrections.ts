// Answers of moto's that differ from AWS's in a way that would show as a change in every plan.
import { buildXml, listItems, parseXml, type AwsData, type QueryParameters } from "./client";

export function createCorrections() {
  /** moto drops the description of a rule that names a security group. */
  const descriptions = new Map<string, string>();
  const keepDescription = (answer: AwsData, form: QueryParameters) => {
    const description = form["IpPermissions.1.Groups.1.Description"];
    const [rule] = listItems(answer.securityGroupRuleSet);
    if (description) descriptions.set(rule.securityGroupRuleId, description);
  };

  const corrections: Record<string, (answer: AwsData, form: QueryParameters) => void> = {
    AuthorizeSecurityGroupIngress: keepDescription,
    AuthorizeSecurityGroupEgress: keepDescription,
    DescribeSecurityGroupRules(answer) {
      for (const rule of listItems(answer.securityGroupRuleSet)) {
        rule.description ??= descriptions.get(rule.securityGroupRuleId);
      }
    },
    // moto copies a template's own tags into its data.
    DescribeLaunchTemplateVersions(answer) {
      for (const { launchTemplateData: data } of listItems(answer.launchTemplateVersionSet)) {
        const item = listItems(data.tagSpecificationSet).filter((one) => one.resourceType !== "launch-template");
        data.tagSpecificationSet = { item };
      }
    },
    // Without a scheme, the provider cannot parse an issuer that has a port.
    GetOpenIDConnectProvider({ GetOpenIDConnectProviderResult: provider }) {
      provider.Url = `https://${provider.Url}`;
    },
  };

  return function correctAnswer(form: QueryParameters, xml: string) {
    const correct = corrections[form.Action!];
    if (!correct) return xml;
    const answer = parseXml(xml);
    correct(answer, form);
    return buildXml(`${form.Action}Response`, answer);
  };
}
