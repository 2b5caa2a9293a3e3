"""Uses python-jenkins as a script would, and prints what it was told as one JSON object."""
import json
import os
import sys
import time

import jenkins

URL, TOKEN = os.environ['JENKINS_URL'], os.environ['JENKINS_TOKEN']
server = jenkins.Jenkins(URL, os.environ['JENKINS_USER'], TOKEN, timeout=60)


def until(read):
    while True:
        found = read()
        if found:
            return found
        time.sleep(0.05)


def started(job, parameters):
    item = server.build_job(job, parameters)
    return until(lambda: server.get_queue_item(item).get('executable'))['number']


def ended(job, number):
    until(lambda: not server.get_build_info(job, number)['building'])
    return server.get_build_info(job, number)['result']


def tour(xml, nowhere):
    said = {'version': server.get_version(), 'me': server.get_whoami()['id'], 'up': server.wait_for_normal_op(5)}
    server.create_job('team', '<com.cloudbees.hudson.plugins.folder.Folder/>')
    server.create_job('team/draft', xml)
    server.reconfig_job('team/draft', server.get_job_config('team/draft').replace('old', 'new'))
    server.rename_job('team/draft', 'team/构建 app')
    job = 'team/构建 app'
    server.copy_job(job, 'team/stuck')
    server.reconfig_job('team/stuck', nowhere)
    server.disable_job(job)
    said['colors'] = {it['fullname']: it.get('color') for it in server.get_all_jobs()}
    server.enable_job(job)

    number = started(job, {'T': 0, 'WHO': '世界 & co'})
    said['first'] = [number, ended(job, number)]
    said['log'] = server.get_build_console_output(job, number)

    number = started(job, {'T': 600})
    said['running'] = [[it['number'], it['node']] for it in server.get_running_builds()]
    server.stop_build(job, number)
    said['stopped'] = ended(job, number)
    said['builds'] = [it['number'] for it in server.get_job_info(job, fetch_all_builds=True)['builds']]

    item = server.build_job('team/stuck')
    said['why'] = [it['why'] for it in server.get_queue_info()]
    server.cancel_queue(item)
    said['cancelled'] = server.get_queue_item(item)['cancelled']

    server.disable_node('one', 'a new disk')
    said['nodes'] = [server.get_nodes(), server.get_node_info('one')['offlineCauseReason']]
    server.enable_node('one')
    said['plugin'] = server.get_plugin_info('workflow-job')['shortName']
    server.delete_job(job)
    said['left'] = [it['fullname'] for it in server.get_all_jobs()]
    return said


def wait(job):
    number = started(job, None)
    return {'number': number, 'result': ended(job, number), 'log': server.get_build_console_output(job, number)}


print(json.dumps({'tour': tour, 'wait': wait}[sys.argv[1]](*sys.argv[2:])))
