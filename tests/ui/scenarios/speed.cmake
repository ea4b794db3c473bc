# SPDX-License-Identifier: LGPL-2.1-or-later
generated_session(many-samples --guests 1 --vcpus 4 --samples 20000 --drift-ppm 0 --wander-ns 0
	--outlier-rate 0.001 --outlier-ns 300)

scenario(search_paces_its_progress ${launcher} ${sample})
scenario(crowd_of_samples_keeps_its_outliers ${launcher} ${generated}/many-samples)
scenario(graph_is_painted_once ${launcher} ${sample})
scenario(list_looks_as_stock_paints_it ${launcher} ${sample})
