# SPDX-License-Identifier: LGPL-2.1-or-later
generated_session(many-samples --guests 1 --vcpus 4 --samples 20000 --drift-ppm 0 --wander-ns 0
	--outlier-rate 0.001 --outlier-ns 300)

scenario(search_paces_its_progress ${launcher} ${sample})
scenario(crowd_of_samples_keeps_its_outliers ${launcher} ${generated}/many-samples)
