// Region names of AWS, Google Cloud and Azure. Europe is listed region by region, because London and
// Zurich are not in the EU.
const REGIONS: Record<string, RegExp> = {
  UK: /^(eu-west-2|europe-west2|uksouth|ukwest)$/,
  CH: /^(eu-central-2|europe-west6|switzerland(north|west))$/,
  NO: /^norway(east|west)$/,
  EU: new RegExp(
    "^(eu|eur4|eu-(west-[13]|central-1|north-1|south-[12])|eusc-de-east-1" +
      "|europe-(west(1|3|4|8|9|10|12)|north[12]|central2|southwest1)|(west|north)europe" +
      "|france(central|south)|germany(westcentral|north)|sweden(central|south)|(poland|spain)central|italynorth)$",
  ),
  US: /^(us|nam4|us-[a-z-]+\d+|(east|west|(north|south|west)?central)us\d?)$/,
  CA: /^(ca-[a-z]+-\d|northamerica-northeast[12]|canada(central|east))$/,
  AU: /^(ap-southeast-[24]|australia-southeast\d|australia(east|southeast|central2?))$/,
  JP: /^(asia1|ap-northeast-[13]|asia-northeast[12]|japan(east|west))$/,
  KR: /^(ap-northeast-2|asia-northeast3|korea(central|south))$/,
  SG: /^(ap-southeast-1|asia-southeast1|southeastasia)$/,
  CN: /^(cn-[a-z]+-\d|china(north|east)\d?)$/,
  IN: /^(ap-south-[12]|asia-south[12]|(central|south|west)india)$/,
  BR: /^(sa-east-1|southamerica-east1|brazilsouth(east)?)$/,
};

export function jurisdictionOf(region: string): string | undefined {
  return Object.keys(REGIONS).find((jurisdiction) => REGIONS[jurisdiction].test(region.toLowerCase()));
}
