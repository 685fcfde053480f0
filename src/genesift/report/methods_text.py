"""The methods paragraph, for quoting in a paper, and its references."""

from typing import Any

from genesift.inference.bayes.convergence import MAX_INCLUSION_ERROR, MAX_R_HAT, MIN_ESS
from genesift.methods import METHODS
from genesift.models.priors import PRIORS
from genesift.report.wording import family, listing

# A reference is listed if the paragraph names its key.
REFERENCES = {
    "Albert and Chib, 1993": "Albert JH, Chib S (1993). Bayesian analysis of binary and polychotomous "
    "response data. Journal of the American Statistical Association 88:669–679.",
    "Cao et al., 2021": "Cao M, Fan Y, Peng Q (2021). Bayesian gene selection based on pathway information "
    "and network-constrained regularization. Computational and Mathematical Methods in Medicine "
    "2021:7471516.",
    "Nogueira et al., 2018": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection "
    "algorithms. Journal of Machine Learning Research 18(174):1–54.",
    "Park and Casella, 2008": "Park T, Casella G (2008). The Bayesian lasso. Journal of the American "
    "Statistical Association 103:681–686.",
    "Vehtari et al., 2021": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). "
    "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of MCMC. "
    "Bayesian Analysis 16:667–718.",
    "Zhang et al., 2012": "Zhang J-G, Li J, Tang W, Deng H-W (2012). Fusing gene interaction to improve "
    "disease discrimination on classification analysis. Advancements in Genetic Engineering 1:1000102.",
    "Zhu et al., 2009": "Zhu Y, Shen X, Pan W (2009). Network-based support vector machine for "
    "classification of microarray samples. BMC Bioinformatics 10(Suppl 1):S21.",
    "disease-gene-centric SVM, 2009": "Support vector machines with disease-gene-centric network penalty "
    "for high dimensional microarray data (2009). Statistics and Its Interface 2:257–269. PMC2854644.",
}

_CENTRIC = "after the disease-gene-centric SVM, 2009"
_SVM = "a linear support vector machine with"
DESCRIPTIONS = {
    "network": "Bayesian regression with a Laplace prior that is smoothed by the network's normalised "
    "Laplacian (after Cao et al., 2021)",
    "lasso": "Bayesian regression with a Laplace prior (after Park and Casella, 2008)",
    "elastic-net": "Bayesian regression with an elastic-net prior",
    "fused": "Bayesian regression with a fused-lasso prior",
    "modules": "Bayesian regression with a sparse prior over single genes and network modules",
    "svm-tree": f"{_SVM} a penalty on each gene's group of descendants from the centres ({_CENTRIC})",
    "svm-path": f"{_SVM} a penalty on the paths that lead away from the centres ({_CENTRIC})",
    "svm-edge": f"{_SVM} a penalty on each edge of the network (after Zhu et al., 2009)",
    "svm-l1": f"{_SVM} an L1 penalty",
    "svm-l2": f"{_SVM} an L2 penalty",
    "bayes-error": "backward elimination on the Bhattacharyya bound of the Bayes error, from the best genes "
    "of a t-test and the pairs whose correlation differs between the classes (after Zhang et al., 2012)",
    "mahalanobis": "backward elimination on the Mahalanobis distance, from the best genes of a t-test",
    "t-test": "Student's two-sample t statistic",
}
_WITHOUT_NETWORK = {
    "fused": "Bayesian regression with a fused-lasso prior along the order of the genes in the file",
    "modules": "Bayesian regression with a sparse prior over single genes",
}
_LIKELIHOODS = {
    "classes": "The likelihood was probit (Albert and Chib, 1993).",
    "survival": "Times were modelled as log-normal, with right censoring.",
    "number": "The likelihood was Gaussian.",
}
SHORT_CHAINS_NOTE = (
    "Within the splits, the Bayesian methods' chains were not checked for convergence, "
    "and are short by default."
)
_TRANSFORMS = {"log2": "log2", "log-cpm": "log2 counts per million"}
_LIBRARIES = {"python": "Python", "jax": "JAX", "numpy": "NumPy", "numpyro": "NumPyro", "scipy": "SciPy"}


def run_paragraph(record: dict[str, Any], study: str) -> str:
    details, parameters = record["details"], record["parameters"]
    sentences = [
        study,
        *_preparation(record),
        f"Genes were ranked by {_described(record['method'], record)}.",
    ]
    if family(record) == "bayesian":
        sentences += _sampling(record)
    if family(record) == "svm":
        if details["centers"]:
            depth = "" if parameters["max_level"] is None else f", to a depth of {parameters['max_level']}"
            sentences.append(f"The network was centred on {listing(details['centers'])}{depth}.")
        sentences.append(
            f"Genes were standardised, with penalty weights “{parameters['weight']}”. The penalty's strength "
            f"({details['alpha']:.3g}) was chosen by cross-validation; the duality gap was "
            f"{details['dual_gap']:.1e}."
        )
    if "criterion" in parameters:
        means = {"shrinkage": "shrinkage", "pca": "principal components"}[parameters["criterion"]]
        sentences.append(f"Covariances were regularised by {means}.")
    if details.get("pairs_tested"):
        permuted = f", with q-values from {details['permutations']:,} permutations" * bool(
            details["permutations"]
        )
        sentences.append(
            f"{parameters['correlation'].title()} correlations of {details['pairs_tested']:,} pairs were "
            f"screened{permuted}."
        )
    if record["converged"] is False:
        sentences.append("The computation did NOT converge.")
    return " ".join([*sentences, f"The selection is {details['selection']}.", _software(record)])


def evaluation_paragraph(record: dict[str, Any], study: str, interval: float, compared: list[str]) -> str:
    methods = "; ".join(f"“{name}”, {_described(name, record)}" for name in record["methods"])
    sentences = [
        study,
        *_preparation(record),
        f"These methods were assessed by {record['design']}: {methods}.",
        "Standardising, gene selection and tuning used only the training samples of each split.",
    ]
    if group := record["settings"].get("group"):
        sentences.append(f"Samples with the same “{group}” were never split between training and testing.")
    if compared:
        sentences.append(f"The comparisons, paired on the same splits, were with: {listing(compared)}.")
    if any(METHODS[name].family == "bayesian" for name in record["methods"]):
        sentences.append(SHORT_CHAINS_NOTE)
    sentences.append(
        f"The {100 * interval:g}% intervals come from each sample's influence on the score. The stability "
        "of a selection is its agreement between splits beyond chance (Nogueira et al., 2018)."
    )
    return " ".join([*sentences, *record["notes"], _software(record)])


def references(paragraph: str) -> list[str]:
    return [reference for key, reference in REFERENCES.items() if key in paragraph]


def _described(method: str, record: dict[str, Any]) -> str:
    descriptions = DESCRIPTIONS if record["has_network"] else DESCRIPTIONS | _WITHOUT_NETWORK
    return descriptions.get(method, METHODS[method].about)


def _preparation(record: dict[str, Any]) -> list[str]:
    transform, sentences = record.get("transform", {}).get("name"), []
    if transform in _TRANSFORMS:
        floor = record["transform"]["floor"]
        raised = "" if floor is None else f", after values below {floor:g} were raised to it"
        sentences.append(f"Expression was transformed to {_TRANSFORMS[transform]}{raised}.")
    if any(
        change["action"] == "filled" and change["reason"].startswith("missing") for change in record["inputs"]
    ):
        sentences.append("Missing values were replaced by the gene's mean.")
    return sentences


def _sampling(record: dict[str, Any]) -> list[str]:
    details, parameters = record["details"], record["parameters"]
    sentences = ["Genes were standardised.", _LIKELIHOODS[record["outcome"]["kind"]]]
    rule = f"R-hat at most {MAX_R_HAT} and a bulk effective sample size of at least {MIN_ESS}"
    rule += " (Vehtari et al., 2021)"
    if (prior := PRIORS.get(parameters["prior"])) is None:
        atoms = "genes or modules" if record["has_network"] else "genes"
        sentences.append(f"The prior expected {parameters['expected_atoms']:g} {atoms} in use.")
        rule += f", and Monte Carlo errors of inclusion of at most {MAX_INCLUSION_ERROR}"
    elif parameters["strength"] == "published":
        sentences.append("The published hyperpriors were used.")
    elif prior.default_strength:
        strength = prior.default_strength if parameters["strength"] is None else parameters["strength"]
        sentences.append(f"The prior's strength was {strength:g}.")
    sampler = "the No-U-Turn sampler" if parameters["sampler"] == "nuts" else "Markov chain Monte Carlo"
    return [
        *sentences,
        f"The posterior was sampled by {sampler}, with {details['chains']} chains of {details['draws']:,} "
        f"draws after {details['warmup']:,} of warm-up. Convergence required {rule}.",
    ]


def _software(record: dict[str, Any]) -> str:
    versions = dict(record["versions"])
    own = versions.pop("genesift")
    others = ", ".join(f"{_LIBRARIES.get(name, name)} {version}" for name, version in versions.items())
    return f"The analysis used genesift {own} ({others}) with seed {record['seed']}."
